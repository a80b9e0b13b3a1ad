/** One entry of a policy's `tests`. */
import * as z from "zod";
import { type Header, headerValue } from "../../http/message.ts";
import { WrittenNumber } from "../../json.ts";
import { ACTIONS } from "../decision.ts";
import { list, optional, typed, word } from "./parts.ts";

const requestKeys = z.strictObject({
  request: z.string().trim()
    .regex(/^[A-Za-z-]+\s+\S+$/, 'must be a method and a URL, such as "GET https://example.com/"')
    .refine((text) => /\s\w+:\/\//.test(text), "needs a URL that begins with https:// or http://"),
  headers: optional(z.union([
    z.record(z.string(), typed()),
    z.array(z.tuple([z.string(), typed()])),
  ], { error: 'must be a mapping, such as "{ Content-Type: application/json }"' })),
  body: optional(z.unknown()).describe("Text, or a structure that is sent as JSON."),
});

const earlier = z.preprocess((request) => typeof request === "string" ? { request } : request, requestKeys);

export const test = z.strictObject({
  name: optional(z.string()),
  ...requestKeys.shape,
  after: list(earlier).describe("Requests that the job was allowed before, to try `confine`."),
  task: optional(z.string()).describe("The job's task, which the judge reads."),
  expect: word(ACTIONS),
}).transform(({ name, after, task, expect, ...request }) => ({
  name,
  ...written(request),
  after: after.map(written),
  task,
  expect,
}));

function written({ request, headers = [], body = "" }: z.output<typeof requestKeys>) {
  const [method, url] = request.split(/\s+/);
  const pairs: Header[] = Array.isArray(headers) ? headers : Object.entries(headers);
  if (typeof body !== "string" && headerValue(pairs, "content-type") === undefined) {
    pairs.push(["Content-Type", "application/json"]);
  }
  return { method, url, headers: pairs, body: typeof body === "string" ? body : JSON.stringify(body, asTyped) };
}

/** What JSON cannot spell as a number, such as `+15551234567` or `007`, is sent as text. */
function asTyped(_key: string, value: unknown): unknown {
  if (!(value instanceof WrittenNumber)) return value;
  const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };
  return /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i.test(value.text) ? rawJSON(value.text) : value.text;
}
