/** The headers that differ between two tries of one request. */
import type { Header } from "../http/message.ts";

const UUID = "[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}";
const ID = `[\\da-f]{8,32}|${UUID}|\\d{1,20}`;
const DATE = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun), \\d\\d [A-Z][a-z]{2} \\d{4} \\d\\d:\\d\\d:\\d\\d (?:GMT|[+-]0000)|" +
  "\\d{4}-?\\d\\d-?\\d\\dT\\d\\d:?\\d\\d:?\\d\\d(?:\\.\\d{1,9})?Z|\\d{10}|\\d{13}";

function forms(names: string, form: string, shape: string): [string, { form: RegExp; shape: string }][] {
  return names.split(" ").map((name) => [name, { form: new RegExp(`^(?:${form})$`, "i"), shape }]);
}

/** A value that is not in its header's form stays as it is, so nothing else can travel there unseen. */
const VARYING = new Map([
  ...forms(
    "x-request-id request-id x-correlation-id x-client-request-id client-request-id x-ms-client-request-id " +
      "amz-sdk-invocation-id x-trace-id x-b3-traceid x-b3-spanid x-b3-parentspanid x-datadog-trace-id " +
      "x-datadog-parent-id",
    ID,
    "[trace id]",
  ),
  ...forms("traceparent", "00-[\\da-f]{32}-[\\da-f]{16}-[\\da-f]{2}", "[trace id]"),
  ...forms("b3 sentry-trace", "[\\da-f]{16,32}-[\\da-f]{16}(?:-[01d](?:-[\\da-f]{16})?)?", "[trace id]"),
  ...forms(
    "x-amzn-trace-id",
    "Root=1-[\\da-f]{8}-[\\da-f]{24}(?:;Parent=[\\da-f]{16})?(?:;Sampled=[01])?",
    "[trace id]",
  ),
  ...forms("x-cloud-trace-context", "[\\da-f]{32}(?:/\\d{1,20})?(?:;o=[01])?", "[trace id]"),
  ...forms("uber-trace-id", "[\\da-f]{1,32}(?::[\\da-f]{1,16}){3}", "[trace id]"),
  ...forms("date x-amz-date x-ms-date x-goog-date x-timestamp x-request-timestamp", DATE, "[date]"),
  ...forms(
    "x-stainless-retry-count x-retry-count retry-attempt grpc-previous-rpc-attempts",
    "\\d{1,3}",
    "[retry count]",
  ),
  ...forms("amz-sdk-request", "(?:(?:ttl=\\d{8}T\\d{6}Z|(?:attempt|max)=\\d{1,3})(?:; )?){1,3}", "[retry count]"),
  ...forms("grpc-timeout x-stainless-timeout x-stainless-read-timeout", "[\\d.]{1,20}[HMSun]?", "[timeout]"),
  ...forms(
    "idempotency-key x-idempotency-key paypal-request-id",
    `(?:(?:stripe|stainless)-(?:node|python|java)-retry-)?(?:${ID})`,
    "[idempotency key]",
  ),
]);

/** The headers as the judge gets them: one that only holds such a value is shown by its shape. */
export function steadied(headers: Header[]): Header[] {
  return headers.map((header) => {
    const varying = VARYING.get(header[0].toLowerCase());
    return varying?.form.test(header[1]) ? [header[0], varying.shape] : header;
  });
}

/** Clients make up ids and signatures in many forms, so an approval takes any one short word for them. */
const WORD = /^[!-~]{1,128}$/;
/** These vary too, and have no form that would be safe to hide from the judge. */
const OPAQUE = /^(?:tracestate|x-datadog-tags|x-nonce|x-signature|x-amz-retry|x-b3-sampled)$/;
/** Stripe's SDKs report how their last call went, in any later one. */
const STRIPE_TELEMETRY = /^\{"last_request_metrics": ?\{[\w":,. [\]-]{1,400}\}\}$/;
/** The body is bound by its bytes, however they are framed. */
const FRAMING = /^(?:content-length|transfer-encoding|expect)$/;

/** The parts of a header that vary. Its rest, such as the account that signs, is bound. */
const VARYING_PARTS = new Map([
  [
    "authorization",
    new RegExp(
      [
        "(?<=Credential=[^/\\s]{1,200}/)\\d{8}(?=/)", // The day in an AWS signature's scope.
        '\\b(?:oauth_)?(?:signature|c?nonce|timestamp|nc|response)="?[\\w+/=%-]{1,700}',
        "(?<=^(?:SharedKey|SharedKeyLite|AWS) [^:\\s]{1,200}:)[\\w+/=]{1,88}$",
      ].join("|"),
      "gi",
    ),
  ],
  ["signature", /(?<=^[\w-]{1,40}=):[\w+/=]{1,700}:$|\b(?:signature="[\w+/=]{1,700}"|(?:created|expires)=\d{1,13})/g],
  ["signature-input", /;(?:(?:created|expires)=\d{1,13}|nonce="[\w+/=-]{1,128}")/g],
  ["dpop", /(?<=^[\w-]{1,2000}\.)[\w-]{1,1000}\.[\w-]{1,700}$/g],
  ["baggage", /\bsentry-(?:trace_id=[\da-f]{32}|sample_rand=[\d.]{1,24})/g],
  // AWS's SDKs list the features that they have used so far.
  ["user-agent", / m\/[\w+,-]{1,100}/g],
  ["x-amz-user-agent", / m\/[\w+,-]{1,100}/g],
  ["x-goog-api-client", /\bgccl-(?:invocation-id\/[\da-f-]{36}|attempt-count\/\d{1,3})/g],
]);

/** What an approval binds: every header, in no order but that among those of one name, less what varies. */
export function boundHeaders(headers: Header[]): Header[] {
  const seen = new Set<string>();
  return headers.flatMap(([spelled, value]): Header[] => {
    const name = spelled.toLowerCase();
    // Only the first of a name is free, or repeats could carry any amount.
    if (seen.size === seen.add(name).size) return [[name, value]];
    const varying = VARYING.get(name);
    if (FRAMING.test(name) || varying?.form.test(value)) return [];
    if ((varying || OPAQUE.test(name)) && WORD.test(value)) return [];
    if (name === "x-stripe-client-telemetry" && STRIPE_TELEMETRY.test(value)) return [];
    const parts = VARYING_PARTS.get(name);
    return [[name, parts ? value.replace(parts, "*") : value]];
  }).sort(([a], [b]) => a < b ? -1 : a > b ? 1 : 0);
}
