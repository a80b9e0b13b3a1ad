/** What a policy file may hold. Each message reads on from the name of the key that it is about. */
import { z } from "zod";
import type { Header } from "../http/message.ts";
import { whyUnswappable } from "../secrets/placeholder.ts";
import { readPlace } from "./addresses.ts";
import { ACTIONS, LEAK_MODES } from "./decision.ts";
import { PATTERN_KINDS, PatternError, readHostPattern, readPattern } from "./pattern.ts";

/** Every method that the proxy's parser takes, so that a misspelt one cannot leave a deny rule dead. */
const METHODS = ("GET HEAD POST PUT PATCH DELETE OPTIONS WEBSOCKET QUERY CONNECT TRACE COPY LOCK MKCOL MOVE PROPFIND " +
  "PROPPATCH SEARCH UNLOCK BIND REBIND UNBIND ACL REPORT MKACTIVITY CHECKOUT MERGE M-SEARCH NOTIFY SUBSCRIBE " +
  "UNSUBSCRIBE PURGE MKCALENDAR LINK UNLINK SOURCE").split(" ");

/** A key that is left empty counts as left out. */
const optional = <T extends z.ZodType>(schema: T) => schema.nullish().transform((value) => value ?? undefined);

/** One of these words, in any letter case. */
const word = <const T extends readonly string[]>(words: T) =>
  z.preprocess((value) => typeof value === "string" ? value.toLowerCase() : value, z.enum(words));

/** A list, where one item may stand without its brackets. */
const list = <T extends z.ZodType>(item: T) =>
  z.preprocess((value) => value === null || value === undefined ? [] : [value].flat(), z.array(item));

/** Runs a reader from `pattern.ts` or `addresses.ts`, and turns its complaint into an issue. */
function reading<T>(read: () => T, text: string, context: z.RefinementCtx, path: string[] = []): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof PatternError)) throw error;
    context.addIssue({ code: "custom", message: `${JSON.stringify(text)} ${error.message}`, path });
    return z.NEVER;
  }
}

const place = z.string().transform((text, context) => reading(() => readPlace(text.trim()), text, context));

const methods = z.preprocess(
  (value) =>
    [value].flat().flatMap((item) => typeof item === "string" ? item.toUpperCase().match(/[^\s,]+/g) ?? [] : item),
  z.array(z.enum(METHODS, { error: (issue) => `has ${JSON.stringify(issue.input)}, which is no HTTP method` }))
    .min(1, "is an empty list, so the rule can never match; leave it out to mean every method"),
);

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()], {
  error: "must be a value, a glob or a list of them; write a nested key as a.b",
});
const wanted = z.record(
  z.string(),
  z.preprocess((value) => [value].flat(), z.array(scalar).min(1, "is an empty list, which nothing matches")),
)
  .refine((names) => Object.keys(names).length > 0, "is empty");

const when = z.strictObject({
  query: wanted.optional(),
  headers: wanted.optional(),
  form: wanted.optional(),
  json: wanted.optional(),
  graphql: z.strictObject({ operation: list(word(["query", "mutation", "subscription"])), fields: list(z.string()) })
    .refine(({ operation, fields }) => operation.length + fields.length > 0, "needs an operation or fields").optional(),
}).refine((kinds) => Object.keys(kinds).length > 0, "is empty");

const ruleKeys = z.strictObject({
  name: optional(z.string()).describe("What records and denials call this rule."),
  exact: optional(z.string()).describe("This path, and this query."),
  prefix: optional(z.string()).describe("This path and all below it."),
  glob: optional(z.string()).describe("A pattern with *, ** and {id}."),
  methods: optional(methods).describe("The methods that it covers; all, if left out."),
  // Left empty it is an error, since an allow would then be wider than its writer meant.
  when: when.optional().describe("Narrows the rule by the query, the headers or the body."),
}, {
  error: (issue) =>
    issue.code === "invalid_type" ? 'needs rules such as "- prefix: https://example.com/path"' : undefined,
});

const WINDOW_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3600_000, d: 86_400_000 };
const RATE_FORM = "must be a count from 1 to 999999 and a unit, such as 60/min; the units are s, min, hour and day";

const limit = optional(
  z.string(RATE_FORM).regex(/^[1-9]\d{0,5} ?\/ ?(?:s|sec|second|m|min|minute|h|hr|hour|d|day)$/, RATE_FORM).transform(
    (text) => {
      const [count, unit] = text.split("/");
      return { text, limit: Number(count), windowMs: WINDOW_MS[unit.trim()[0]] };
    },
  ),
).describe("How many requests may pass, such as 60/min. It counts in each proxy process.");

const askKeys = ruleKeys.extend({ limit });

const allowKeys = askKeys.extend({
  leaks: optional(word(LEAK_MODES)).describe(
    "What happens to a credential that is found in the request. The default is deny.",
  ),
});

function withPattern<T extends z.output<typeof ruleKeys>>(rule: T, context: z.RefinementCtx) {
  const kinds = PATTERN_KINDS.filter((kind) => rule[kind] !== undefined);
  if (kinds.length !== 1) {
    context.addIssue({ code: "custom", message: "has a rule that needs exactly one of exact, prefix and glob" });
    return z.NEVER;
  }
  const text = rule[kinds[0]]!.trim();
  return {
    ...rule,
    name: rule.name ?? `${kinds[0]} ${text}${rule.methods ? ` [${rule.methods.join(", ")}]` : ""}` +
        (rule.when ? ` when ${JSON.stringify(rule.when).replace(/"|,?"\w+":\[\]/g, "").slice(1, -1)}` : ""),
    pattern: reading(() => readPattern(kinds[0], text), text, context, kinds),
  };
}

const secret = z.strictObject({
  hosts: list(z.string().transform((text, context) => reading(() => readSecretHost(text.trim()), text, context)))
    .refine((hosts) => hosts.length > 0, "must list the hosts that the secret may be sent to"),
  exclusive: optional(z.boolean()).describe(
    "Whether those hosts take no other credential. They take none, unless this is false.",
  ),
});

function readSecretHost(text: string): string {
  const { host, port } = /^\*$|\//.test(text) ? { host: "", port: 0 } : readHostPattern(text);
  if (port !== undefined) throw new PatternError("must be a host's name alone; a secret goes over https, to any port");
  return host;
}

function refuseUnswappable(secrets: Record<string, unknown>, context: z.RefinementCtx): void {
  for (const name of Object.keys(secrets)) {
    const message = whyUnswappable(name);
    if (message) context.addIssue({ code: "custom", message, path: [name] });
  }
}

const test = z.strictObject({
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
  return { name, method, url, headers: pairs, body: typeof body === "string" ? body : JSON.stringify(body), expect };
});

export const policySchema = z.strictObject({
  agent: optional(z.string().regex(/^[^:\p{Cc}]{1,100}$/u, "must be a short name without a colon"))
    .describe("The agent's name; by default, the file's."),
  mode: optional(word(["enforce", "observe"])).describe(
    "In observe mode, what no rule decides is forwarded unjudged.",
  ),
  instructions: optional(z.string().trim()).describe("What the judge reads, in plain language."),
  deny: list(ruleKeys.transform(withPattern)).describe("Requests that are refused. Deny always wins."),
  ask: list(askKeys.transform(withPattern)).describe("Requests that are held until a person approves."),
  allow: list(allowKeys.transform(withPattern)).describe("Requests that are forwarded without the judge."),
  limit,
  private: list(place).describe("Private hosts and ranges that may be reached at all."),
  passthrough: list(place).describe("Hosts whose tunnels are allowed and not read."),
  tokens: list(
    z.string().toLowerCase().regex(
      /^sha256:[\da-f]{64}$/,
      "must hold hashes that `crabtrap token` printed, never tokens",
    ),
  )
    .describe("Hashes of the tokens that may act as this agent."),
  secrets: optional(
    z.record(z.string().regex(/^[A-Za-z_]\w*$/), secret, {
      error: (issue) => issue.code === "invalid_key" ? "must be named as environment variables are" : undefined,
    }).superRefine(refuseUnswappable),
  )
    .describe("Variables for which the agent holds a placeholder, and the proxy the value."),
  tests: list(test).describe("Requests with the decision that each must get, for `crabtrap check`."),
});

export type PolicyFile = z.output<typeof policySchema>;
export type PolicyTest = PolicyFile["tests"][number];
