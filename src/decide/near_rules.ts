/** The allow rules that take a request's URL and method, and how much of their conditions it meets. */
import { headerValue, withoutHeaders } from "../http/message.ts";
import { holds, readsBody, type Wanted, type When } from "../policy/conditions.ts";
import { type Rule, type Rules, takes } from "../policy/rules.ts";
import { UnreadableBody } from "../request/body.ts";
import { NotRecorded } from "../request/notes.ts";
import { oneOrAll } from "../request/operation.ts";
import { bodyParameters } from "../request/parameters.ts";
import { RequestView } from "../request/view.ts";

/** A `when` as a file spells it. */
export type WrittenWhen = Record<string, object | string | undefined>;

const NAMING = ["query", "headers", "form", "json"] as const;

export const UNDECLARED_JSON = "its body is not declared as JSON, so an origin may ignore it. " +
  "Send it with Content-Type: application/json.";

export function nearRules(request: RequestView, rules: Rules, path: string = request.url.path): Rule[] {
  return rules.placed({ ...request.url, path }).filter((rule) => rule.action === "allow" && takes(rule, request, []));
}

export function isUndeclaredJson({ held, headers }: RequestView): boolean {
  return held !== undefined && !/json/i.test(headerValue(headers, "content-type") ?? "") &&
    bodyParameters(held).kind === "json";
}

/** Whether the request has the values that these conditions ask for, though its JSON may not be declared. */
export function meets(when: When, request: RequestView): boolean {
  const { method, url, headers, source, held } = request;
  if (!held && readsBody(when)) return false;
  try {
    if (holds(when, false, request, held)) return true;
    if (!when.json || !isUndeclaredJson(request)) return false;
    const declared = withoutHeaders(headers, "content-type").concat([["Content-Type", "application/json"]]);
    return holds(when, false, new RequestView(method, url, declared, source), held);
  } catch (error) {
    if (error instanceof NotRecorded || error instanceof UnreadableBody) return false;
    throw error;
  }
}

/** A new rule keeps each value that a near one asks for and the request has, such as a `dry_run`. */
export function withConditionsMet(own: WrittenWhen, request: RequestView, near: Rule[]): WrittenWhen {
  const when = { ...own };
  const met = (asked: (when: When) => Wanted | undefined, alone: (one: Wanted) => When): object | undefined => {
    const some = near.flatMap(({ when = {} }) => Object.entries(asked(when) ?? {}))
      .filter(([name, values]) => meets(alone({ [name]: values }), request));
    return some.length > 0 ? Object.fromEntries(some.map(([name, values]) => [name, oneOrAll(values)])) : undefined;
  };
  for (const place of NAMING) {
    const kept = met((when) => when[place], (one) => ({ [place]: one }));
    if (kept) when[place] = { ...kept, ...own[place] as object };
  }
  const graphql = own.graphql as { fields: string[] } | undefined;
  const isAsked = ([path]: [string, unknown]): boolean => graphql!.fields.includes(path.split(".")[0]);
  const kept = graphql && met(
    (when) => Object.fromEntries(Object.entries(when.graphql?.arguments ?? {}).filter(isAsked)),
    (one) => ({ graphql: { operation: [], fields: ["*"], arguments: one } }),
  );
  return kept ? { ...when, graphql: { ...graphql, arguments: kept } } : when;
}

/** A name for each thing that a `when` restricts, so that two can be compared. */
export function conditionNames(when: object = {}): string[] {
  const inner = (prefix: string, named: object = {}): string[] => Object.keys(named).map((name) => `${prefix}.${name}`);
  return Object.entries(when).filter(([, value]) => value).flatMap(([kind, value]) => {
    if (NAMING.some((place) => place === kind)) return inner(kind, value);
    if (kind === "mcp") return ["json.method"];
    if (kind !== "graphql") return [kind];
    return [kind, ...inner("graphql.arguments", value.arguments), ...value.through ? ["graphql.through"] : []];
  });
}
