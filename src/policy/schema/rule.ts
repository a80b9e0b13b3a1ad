/** One entry of `deny`, `ask` or `allow`. */
import * as z from "zod";
import { LEAK_MODES } from "../decision.ts";
import { gitCondition } from "../git_condition.ts";
import { PATTERN_KINDS, readPattern } from "../pattern.ts";
import { isListed } from "../values.ts";
import { list, optional, rate, reading, typed, word } from "./parts.ts";

/** Every method that the proxy's parser takes, so that a misspelt one cannot leave a deny rule dead. */
const METHODS = ("GET HEAD POST PUT PATCH DELETE OPTIONS WEBSOCKET QUERY CONNECT TRACE COPY LOCK MKCOL MOVE PROPFIND " +
  "PROPPATCH SEARCH UNLOCK BIND REBIND UNBIND ACL REPORT MKACTIVITY CHECKOUT MERGE M-SEARCH NOTIFY SUBSCRIBE " +
  "UNSUBSCRIBE PURGE MKCALENDAR LINK UNLINK SOURCE").split(" ");

const methods = z.preprocess(
  (value) =>
    [value].flat().flatMap((item) => typeof item === "string" ? item.toUpperCase().match(/[^\s,]+/g) ?? [] : item),
  z.array(z.enum(METHODS, { error: (issue) => `has ${JSON.stringify(issue.input)}, which is no HTTP method` }))
    .min(1, "is an empty list, so the rule can never match; leave it out to mean every method"),
);

const scalar = typed("must be a value, a glob or a list of them; write a nested key as a.b").nullable();
const wanted = z.record(
  z.string(),
  z.preprocess((value) => [value].flat(), z.array(scalar).min(1, "is an empty list, which nothing matches")),
)
  .refine((names) => Object.keys(names).length > 0, "is empty");

const when = z.strictObject({
  query: wanted.optional().describe("Values of the query, by name. Each is a value, a glob or a list of them."),
  query_only: list(typed()).optional().describe("In an allow, the only names that the query may have."),
  headers: wanted.optional().describe("Values of headers, by name."),
  form: wanted.optional().describe("Fields of a URL-encoded or multipart body. A file's value is its content."),
  json: wanted.optional().describe(
    "Values at dotted paths. A list on the way stands for each item, unless the path gives an index.",
  ),
  graphql: z.strictObject({
    operation: list(word(["query", "mutation", "subscription"])),
    fields: list(z.string()).describe("The top-level fields of every operation."),
    arguments: wanted.refine(
      (paths) => Object.keys(paths).every((path) => /^\w+(?:\.\w+)+$/.test(path)),
      "needs keys that name a field and its argument, such as repository.owner",
    ).optional().describe("Values at paths such as repository.owner: fields, an argument, then keys inside it."),
    through: list(z.string()).optional().describe(
      "The fields under which a query may select objects. nodes, edges, node and pageInfo need not be listed.",
    ),
  }).refine(
    (given) => given.operation.length + given.fields.length > 0 || given.arguments,
    "needs an operation, fields or arguments",
  ).refine(
    ({ fields, arguments: paths = {} }) =>
      fields.length === 0 || Object.keys(paths).every((path) => isListed(fields, path.split(".")[0])),
    "has arguments of a field that its fields do not list",
  ).optional(),
  git: gitCondition.optional().describe("The refs and changes of a push."),
  mcp: z.strictObject({ tools: list(z.string()) }).optional().describe(
    "Calls to these MCP tools. An allow also takes what a client needs to connect.",
  ),
  hosted: list(z.string()).refine((names) => names.length > 0, 'is an empty list; write "none"').optional().describe(
    "What a call to a model asks its provider to do, such as web_search; or none.",
  ),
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

export const limit = optional(rate).describe(
  "How many requests may pass, such as 60/min. It counts across the proxies that share a Postgres server.",
);

const denyKeys = ruleKeys.extend({
  quiet: optional(z.boolean()).describe("Its denials are logged, but left out of summaries and alerts."),
});

const askKeys = ruleKeys.extend({ limit });

const allowKeys = askKeys.extend({
  leaks: optional(word(LEAK_MODES)).describe(
    "What happens to a credential that is found in the request. The default is deny.",
  ),
});

function spelled(when: object): string {
  const written = (key: string, value: unknown): unknown =>
    Array.isArray(value) && value.length === 0 && key !== "query_only" ? undefined : value;
  return JSON.stringify(when, written).replaceAll('"', "").slice(1, -1);
}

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
        (rule.when ? ` when ${spelled(rule.when)}` : ""),
    pattern: reading(() => readPattern(kinds[0], text), text, context, kinds),
  };
}

/** One more parameter would switch such a deny off. */
function restricting<T extends z.output<typeof ruleKeys>>(rule: T, context: z.RefinementCtx) {
  if (rule.when?.query_only) {
    context.addIssue({ code: "custom", message: "can only narrow an allow rule", path: ["when", "query_only"] });
  }
  return withPattern(rule, context);
}

export const plainRule = ruleKeys.transform(withPattern);
export const denyRule = denyKeys.transform(restricting);
export const askRule = askKeys.transform(restricting);
export const allowRule = allowKeys.transform(withPattern);
