/** What makes two requests the same one. It is taken from the original bytes, since two can look alike once redacted. */
import { createHash } from "node:crypto";
import type { Header } from "../http/message.ts";
import type { BodyView } from "./body.ts";
import { spellUrl } from "./url.ts";
import type { RequestView } from "./view.ts";

const ID = /^(?:[\da-f]{8,32}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\d{1,20})$/i;
const DATE =
  /^(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun), \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT|\d{4}-?\d\d-?\d\dT\d\d:?\d\d:?\d\d(?:\.\d{1,9})?Z)$/;
const B3 = /^[\da-f]{16,32}-[\da-f]{16}(?:-[01d](?:-[\da-f]{16})?)?$/;

const forms = (names: string, form: RegExp, shape: string): [string, { form: RegExp; shape: string }][] =>
  names.split(" ").map((name) => [name, { form, shape }]);

/** A value that is not in its header's form stays as it is, so nothing else can travel there unseen. */
const VARYING = new Map([
  ...forms(
    "x-request-id request-id x-correlation-id x-client-request-id x-ms-client-request-id amz-sdk-invocation-id",
    ID,
    "[trace id]",
  ),
  ...forms(
    "x-trace-id x-b3-traceid x-b3-spanid x-b3-parentspanid x-datadog-trace-id x-datadog-parent-id",
    ID,
    "[trace id]",
  ),
  ...forms("traceparent", /^00-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/, "[trace id]"),
  ...forms("b3 sentry-trace", B3, "[trace id]"),
  ...forms(
    "x-amzn-trace-id",
    /^Root=1-[\da-f]{8}-[\da-f]{24}(?:;Parent=[\da-f]{16})?(?:;Sampled=[01])?$/,
    "[trace id]",
  ),
  ...forms("x-cloud-trace-context", /^[\da-f]{32}(?:\/\d{1,20})?(?:;o=[01])?$/, "[trace id]"),
  ...forms("date x-amz-date x-ms-date", DATE, "[date]"),
]);

/** The headers, with those that only hold a trace id or a date shown by their shape. */
export function steadied(headers: Header[]): Header[] {
  return headers.map((header) => {
    const varying = VARYING.get(header[0].toLowerCase());
    return varying?.form.test(header[1]) ? [header[0], varying.shape] : header;
  });
}

export function digestOf({ method, url, headers }: RequestView, body: BodyView): string {
  return createHash("sha256").update(JSON.stringify([method, spellUrl(url), steadied(headers)])).update(body.content)
    .digest("base64");
}
