/**
 * What a call to a model API asks the provider to do for its caller, beyond answering: search, fetch a URL, call an MCP
 * server, run code. Each is a way to the network that the proxy never sees. It reads the formats of Anthropic, OpenAI,
 * Gemini, Bedrock and OpenRouter. A tool is hosted unless it is known to run in the client, so a new one is not missed.
 */
import type { Buffer } from "node:buffer";
import { foldedKey, readJsonDocument } from "../json.ts";
import { type BodyView, decoding } from "./body.ts";
import { withoutProse } from "./prose.ts";
import { hasPlainCharset } from "./text.ts";

type Entry = [key: string, value: unknown];

const CLIENT_TOOL =
  /^(?:custom|function|namespace|bash|text_editor|memory|computer(?:_use(?:_preview)?)?|local_shell|apply_patch|tool_search\w*)$/;
/** Gemini and Bedrock give a tool no `type`, and name its kind by its key. */
const CLIENT_KEYS = ["function_declarations", "computer_use", "tool_spec", "cache_point"];

const ASKED_BY_KEY = new Map([
  ["mcp_servers", "mcp"],
  ["container", "code_execution"],
  ["web_search_options", "web_search"],
  ["plugins", "plugins"],
  // Each of these is kept by the provider, and may bring tools of its own.
  ["cached_content", "stored_prompt"],
  ["preset", "stored_prompt"],
]);
const LINKS = ["image_url", "video_url", "audio_url", "file_url", "file_uri"];
/** What a tool takes or gives is the client's own data, in any shape. */
const OPAQUE = ["tool_use", "function_call", "json", "output_config", "response_format", "text", "generation_config"];
/** No string under one of these keys asks for anything. */
const PROSE = new Set(
  "content text data thinking signature description system instructions output arguments encrypted_content".split(" "),
);
const MAX_DEPTH = 32;
const MAX_NAMES = 16;

/** Servers read JSON whatever its declared type. Throws `UnreadableBody`. */
export const hostedInBody = (body: BodyView): string[] | undefined => body.reading(readHosted);

const readHosted = (body: BodyView): string[] | undefined =>
  hasPlainCharset(body.type) ? hostedInJson(body.bytes) : undefined;

/** Throws `UnreadableBody`. */
export function hostedInJson(json: Buffer): string[] | undefined {
  return hostedIn(decoding(() => readJsonDocument(new TextDecoder().decode(withoutProse(json, PROSE))))?.value);
}

/** Sorted names, such as `web_search`, `web_fetch`, `mcp` or `url`. Nothing where the call cannot be read. */
export function hostedIn(call: unknown): string[] | undefined {
  if (typeof call !== "object" || call === null || Array.isArray(call)) return undefined;
  const names = new Set<string>();
  for (const name of asked(call, 0)) {
    if (name === undefined || names.add(name).size > MAX_NAMES) return undefined;
  }
  return [...names].sort();
}

function* asked(value: unknown, depth: number): Generator<string | undefined> {
  if (typeof value !== "object" || value === null) return;
  if (depth > MAX_DEPTH) return yield undefined;
  if (Array.isArray(value)) {
    for (const item of value) yield* asked(item, depth + 1);
    return;
  }
  const entries = entriesOf(value);
  const { type } = value as { type?: unknown };
  const callsTool = typeof type === "string" && /^(?:\w+_)?tool_use$/.test(type);
  for (const [key, inner] of entries) {
    if (OPAQUE.includes(key) || (callsTool && depth > 0 && key === "input")) continue;
    if (key === "tools") { for (const tool of [inner].flat()) yield* hostedTools(tool, depth + 1); }
    else if (key === "function_response") yield* asked(fields(inner, "parts"), depth + 1);
    else if (ASKED_BY_KEY.has(key)) yield* isEmpty(inner) ? [] : [ASKED_BY_KEY.get(key)];
    else if (isLink(key, inner)) yield "url";
    else if (key === "prompt" && fields(inner, "id").length > 0) yield "stored_prompt";
    else if (/^models?$/.test(key)) yield* [inner].flat().flatMap(askedByModel);
    else yield* asked(inner, depth + 1);
  }
}

function* hostedTools(tool: unknown, depth: number): Generator<string | undefined> {
  if (depth > MAX_DEPTH || typeof tool !== "object" || Array.isArray(tool)) return yield undefined;
  const types = fields(tool, "type").map(plainName);
  // Anthropic's own tools may leave `type` out. Gemini refuses a tool that has a `name`.
  if (types.length === 0 && !("name" in Object(tool))) {
    yield* entriesOf(tool).map(([key]) => plainName(key)).filter((key) => !CLIENT_KEYS.includes(key));
  }
  for (const type of types) {
    // OpenAI then searches only its own copy of the web.
    if (type === "web_search" && Object(tool).external_web_access === false) yield "cached_web_search";
    else if (!CLIENT_TOOL.test(type)) yield type;
  }
  for (const inner of fields(tool, "tools").flat()) yield* hostedTools(inner, depth + 1);
}

function isLink(key: string, value: unknown): boolean {
  if (key === "source") return fields(value, "url", "s3_location").length > 0;
  // It holds base64, with or without `data:`, but OpenRouter takes a URL too.
  if (key === "file_data") return typeof value === "string" && !isInline(value) && value.includes(":");
  return LINKS.includes(key) && !(typeof value === "object" ? fields(value, "url") : [value]).every(isInline);
}

const isInline = (url: unknown): boolean => typeof url === "string" && url.startsWith("data:");

function askedByModel(model: unknown): string[] {
  if (typeof model !== "string") return [];
  if (model.includes("@preset/")) return ["stored_prompt"];
  return /:online|-search-|deep-research|perplexity\//i.test(model) ? ["web_search"] : [];
}

/** Gemini takes each key in camel case and in snake case. A key that is null is not given. */
function entriesOf(value: unknown): Entry[] {
  return Object.entries(value ?? {}).filter(([, inner]) => inner !== null)
    .map(([key, inner]) => [inSnakeCase(key), inner]);
}

const inSnakeCase = (key: string): string =>
  /[^a-z_]/.test(key) ? foldedKey(key.replace(/(?<=[a-z\d])(?=[A-Z])/g, "_")) : key;

/** The values under every spelling of these keys. */
function fields(value: unknown, ...names: string[]): unknown[] {
  return typeof value === "object"
    ? entriesOf(value).flatMap(([key, inner]) => names.includes(key) ? [inner] : [])
    : [];
}

const isEmpty = (value: unknown): boolean => Array.isArray(value) && value.length === 0;

/** Without the date of its version. It is the agent's text, and goes into records and policies. */
function plainName(name: unknown): string {
  return typeof name === "string" && /^[\w:.-]{1,60}$/.test(name) ? name.replace(/_\d{4}_?\d\d_?\d\d$/, "") : "unknown";
}
