/** One entry of a policy's `tests`. */
import { z } from "zod";
import { type Header, headerValue } from "../../http/message.ts";
import { ACTIONS } from "../decision.ts";
import { optional, word } from "./parts.ts";

export const test = z.strictObject({
  name: optional(z.string()),
  request: z.string().trim()
    .regex(/^[A-Za-z-]+\s+\S+$/, 'must be a method and a URL, such as "GET https://example.com/"')
    .refine((text) => /\s\w+:\/\//.test(text), "needs a URL that begins with https:// or http://"),
  headers: optional(z.union([
    z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])),
    z.array(z.tuple([z.string(), z.string()])),
  ], { error: 'must be a mapping, such as "{ Content-Type: application/json }"' })),
  body: optional(z.json()).describe("Text, or a structure that is sent as JSON."),
  expect: word(ACTIONS),
}).transform(({ name, request, headers = [], body = "", expect }) => {
  const [method, url] = request.split(/\s+/);
  const pairs = Array.isArray(headers)
    ? headers
    : Object.entries(headers).map(([key, value]): Header => [key, `${value}`]);
  if (typeof body !== "string" && headerValue(pairs, "content-type") === undefined) {
    pairs.push(["Content-Type", "application/json"]);
  }
  return { name, method, url, headers: pairs, body: typeof body === "string" ? body : JSON.stringify(body), expect };
});
