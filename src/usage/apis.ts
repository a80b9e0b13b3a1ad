/** Knows a call to a model by its path, on any host. `budget` denies by it, so it covers every reading of the path. */
import { broadReadings } from "../request/path.ts";
import type { Url } from "../request/url.ts";

export type ModelApi = "anthropic" | "openai_chat" | "openai_responses" | "gemini" | "bedrock";

const APIS: { api: ModelApi; method: RegExp; path: RegExp }[] = [
  { api: "anthropic", method: /^POST$/i, path: /\/v1\/messages$/ },
  // Claude on Vertex AI.
  { api: "anthropic", method: /^POST$/i, path: /\/anthropic\/models\/(?!count-tokens:)[^/]+:(?:stream)?rawpredict$/ },
  { api: "openai_chat", method: /^POST$/i, path: /\/(?:chat|v1)\/completions$/ },
  { api: "openai_chat", method: /^POST$/i, path: /(?:\/v1|\/openai|\/deployments\/[^/]+)\/embeddings$/ },
  // GET opens the WebSocket. Forms and surveys have `responses` too, so the segment before it must fit.
  { api: "openai_responses", method: /^(?:POST|GET)$/i, path: /(?:^|\/v1|\/openai|\/codex)\/responses(?:\/compact)?$/ },
  { api: "openai_responses", method: /^GET$/i, path: /(?:\/v1|\/openai)\/realtime$/ },
  // Google's APIs let a header override the method.
  { api: "gemini", method: /^(?!OPTIONS$)/i, path: /:(?:(?:stream)?generatecontent|embedcontent|batchembedcontents)$/ },
  // A gateway may put a few segments first, and a model's ARN has slashes.
  {
    api: "bedrock",
    method: /^POST$/i,
    path: /^(?:\/[^/]+){0,6}\/model\/.+\/(?:converse(?:-stream)?|invoke(?:-with-response-stream)?)$/s,
  },
];

/** A word of one of those paths, or something that may decode to a letter. Most paths need no closer look. */
const MAY_BE_CALL =
  /messages|completions|responses|generatecontent|rawpredict|embed|realtime|converse|invoke|%(?!2[^5]|3a|40)|[^!-~]/i;
/** Such a path has one reading, which is quicker to get than by its segments. */
const SIMPLE = /^(?:\/[\w-]+)+$/;

export function meteredApi(method: string, { path }: Pick<Url, "path">): ModelApi | undefined {
  if (!MAY_BE_CALL.test(path)) return undefined;
  const readings = SIMPLE.test(path)
    ? [path.toLowerCase()]
    : broadReadings(path).map((segments) => `/${segments.join("/")}`);
  return APIS.find((known) => known.method.test(method) && readings.some((text) => known.path.test(text)))?.api;
}
