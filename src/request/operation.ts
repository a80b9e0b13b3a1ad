/** Which of the things that share one URL a request asks for: a tool, a GraphQL field, or an `Action`. */
import { isRedacted } from "../credentials/redact.ts";
import { type Header, headerValue } from "../http/message.ts";
import { isJsonObject } from "../json.ts";
import type { BodyView } from "./body.ts";
import type { FormField } from "./form.ts";
import { pushOperation } from "./git/operation.ts";
import { isPush, pushOf, recordedPush } from "./git/push.ts";
import { graphqlCalls } from "./graphql.ts";
import { bodyParameters, NO_PARAMETERS, queryFields } from "./parameters.ts";
import type { Url } from "./url.ts";
import { mentionsWrite, namesCall, namesRead, namesWrite } from "./verbs.ts";

export interface Operation {
  name: string;
  /** The condition that matches just this one. Absent where none can, as for a name with a `*` in it. */
  when?: Record<string, object>;
  /** Whether it only reads, as far as its protocol or its name tells. */
  reads: boolean;
  /** It is a call of JSON-RPC or GraphQL, for which a POST says nothing of a write. */
  call?: boolean;
}

const UNNAMEABLE: Operation = { name: "(an operation that no rule can name)", reads: false };

const isNameable = (value: unknown): value is string =>
  typeof value === "string" && /^[^*\p{C}]{1,200}$/u.test(value) && !isRedacted(value);

/** One item as itself, so that a rule reads as a person would write it. */
export function oneOrAll<T>(items: T[]): T | T[] {
  const distinct = [...new Set(items)].sort();
  return distinct.length === 1 ? distinct[0] : distinct;
}

/** Throws `UnreadableBody`. */
export function operationIn(url: Url, headers: Header[], body: BodyView): Operation | undefined {
  const recorded = typeof body.content === "string" && isPush({ method: "POST", url, headers });
  const push = pushOf(body) ?? (recorded ? recordedPush(body.content, true)?.push ?? { options: [] } : undefined);
  if (push) return pushOperation(push);
  const { kind, form, calls } = bodyParameters(body);
  const call = callIn(url, body);
  const inJson = call ? [] : calls.filter(isJsonObject).flatMap(Object.entries);
  const parts = [
    call,
    pinned("query", queryFields(url).all.map(({ name, value }): Pair => [name, value]).filter(isQueryAction)),
    pinned(
      "form",
      (kind === "form" ? form : NO_PARAMETERS.form).all.map(({ name, value }): Pair => [name, value]).filter(isAction),
    ),
    pinned("json", inJson.filter(isAction).filter(([, value]) => typeof value === "string")),
    pinned(
      "headers",
      ACTION_HEADERS.map((name): Pair => [name, headerValue(headers, name)]).filter(([, value]) => value),
    ),
  ].filter((part) => part !== undefined);
  if (parts.length <= 1) return parts[0];
  return parts.includes(UNNAMEABLE) ? UNNAMEABLE : {
    name: parts.map(({ name }) => name).join(" "),
    when: Object.assign({}, ...parts.map(({ when }) => when)),
    reads: parts.every(({ reads }) => reads),
    call: call?.call,
  };
}

/** The calls of JSON-RPC or GraphQL. Throws `UnreadableBody`. */
export function callIn(url: Url, body: BodyView): Operation | undefined {
  const { kind, calls } = bodyParameters(body);
  const objects = calls.filter(isJsonObject);
  if (objects.some((call) => "jsonrpc" in call || ("method" in call && "params" in call))) return rpcOperation(objects);
  const unread = /graphql/i.test(url.path) || (kind === "doubt" && /"(?:jsonrpc|query)"/i.test(body.source));
  return graphqlOperation(url, body) ?? (unread ? UNNAMEABLE : undefined);
}

const READING_METHOD =
  /^(?:initialize|ping|server\/discover|subscriptions\/listen|notifications\/.*|.*\/(?:list|read|get))$/;

/** A reply to the server's own request has no method, and only a tool's call has a name that matters. */
function rpcOperation(calls: Record<string, unknown>[]): Operation {
  const methods = calls.map(({ method }) => method ?? null);
  const names = calls.map(({ params }) => isJsonObject(params) ? params.name ?? null : null);
  const tools = names.filter((_, at) => methods[at] === "tools/call");
  const plain = [...methods, ...tools.length > 0 ? names : []].every((name) => name === null || isNameable(name));
  if (!plain || tools.includes(null)) return UNNAMEABLE;
  const reads = (method: unknown, at: number): boolean =>
    method === "tools/call" ? namesRead(`${names[at]}`) : READING_METHOD.test(`${method}`);
  return {
    name: [[oneOrAll(methods)].flat().join(", ") || "reply", [oneOrAll(tools)].flat().join(", ")].join(" ").trim(),
    when: { json: { method: oneOrAll(methods), ...tools.length > 0 && { "params.name": oneOrAll(names) } } },
    reads: methods.every(reads),
    call: true,
  };
}

function graphqlOperation(url: Url, body: BodyView): Operation | undefined {
  const calls = graphqlCalls(url, body);
  if (!calls?.length) return undefined;
  const operation = oneOrAll(calls.map((call) => call.operation));
  const fields = [...new Set(calls.flatMap((call) => call.fields))].sort();
  if (fields.length === 0) return UNNAMEABLE;
  return {
    name: `${operation} ${fields.join(", ")}`,
    when: { graphql: { operation, fields } },
    reads: operation === "query",
    call: true,
  };
}

type Pair = [name: string, value: unknown];

const ACTION_HEADERS = ["x-amz-target", "soapaction"];
const ACTION_NAME = /^_?(?:action|act|cmd|command|method|op|operation|do|func|function|verb)$/i;
/** These choose among reads as well as writes: git's `service`, Azure's `comp`. */
const CHOICE_NAME = /^(?:service|comp|task)$/i;
const FREE_TEXT = /^(?:q|s|query|search|text|term|terms|keywords?|filter|name|title|sort|order|labels?|path|ref)$/i;

const isAction = ([name]: Pair): boolean => ACTION_NAME.test(name);

const SQL = /^\s*(?:select|show|insert|update|delete|drop|alter|create|truncate|grant)\s/i;

function isQueryAction(pair: Pair): boolean {
  const [name, value] = pair as string[];
  if (/^(?:query|sql)$/i.test(name) && SQL.test(value)) return true;
  return isAction(pair) || CHOICE_NAME.test(name) ||
    (!FREE_TEXT.test(name) && /^[\w./:-]+$/.test(value) && (namesCall(value) || mentionsWrite(value)));
}

/** Whether a parameter has a word as its value, which could choose the action whatever the parameter is called. */
export function wordValue({ name, value }: FormField): boolean {
  return !FREE_TEXT.test(name) && /^[A-Za-z][A-Za-z_./:-]{0,79}$/.test(value);
}

function pinned(place: string, pairs: Pair[]): Operation | undefined {
  if (pairs.length === 0) return undefined;
  if (!pairs.every(([, value]) => isNameable(value))) return UNNAMEABLE;
  const reads = ([name, value]: Pair): boolean =>
    CHOICE_NAME.test(name)
      ? !namesWrite(`${value}`) && value !== "git-receive-pack"
      : /^\s*(?:select|show)\s/i.test(`${value}`) || namesRead(`${value}`.split(/[.:#]/).at(-1)!);
  const byName = [...Map.groupBy(pairs, ([name]) => name)].map((
    [name, some],
  ) => [name, oneOrAll(some.map(([, value]) => value))]);
  return {
    name: byName.map((pair) => pair.join("=")).join(" "),
    when: { [place]: Object.fromEntries(byName) },
    reads: pairs.every(reads),
  };
}

/** The names in a query, for a rule's `query_only`. Nothing where one cannot stand in a rule. */
export function queryNames(url: Url): string[] | undefined {
  const names = [...new Set(queryFields(url).all.map(({ name }) => name).filter(Boolean))].sort();
  return names.every(isNameable) ? names : undefined;
}
