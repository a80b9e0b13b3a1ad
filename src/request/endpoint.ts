/** Names the endpoint of a request, so that calls that differ only in an identifier count as one. */
import { IDENTIFIER } from "../policy/pattern.ts";
import { graphqlCalls } from "./graphql.ts";

/** As Stripe and many others make them: a short kind, then letters and digits at random. */
const PREFIXED_ID =
  /^[a-z]{1,12}(?:_[a-z]{1,8})?_(?=[A-Za-z\d]{8,}$)(?:(?:[A-Za-z]*\d){3}|[a-z]*\d[a-z\d]*[A-Z]|[a-z]*[A-Z][A-Za-z]*\d+[A-Za-z]|(?:[a-z\d]*[A-Z]){4})/;

export function isIdentifier(segment: string): boolean {
  return IDENTIFIER.test(segment) || PREFIXED_ID.test(segment);
}

/** One of the things that MCP and GraphQL send to a single URL. */
export interface Operation {
  name: string;
  /** The condition that matches just this one. */
  when: object;
  /** Whether it only reads, as far as its protocol or its name tells. */
  reads: boolean;
}

const PLAIN_NAME = /^[\w./:-]{1,100}$/;
const READING_METHOD = /^(?:initialize|ping|notifications\/.*|.*\/(?:list|read|get))$/;
const READING_TOOL = /^(?:get|list|read|search|find|fetch|describe|lookup|view|show)(?:[_A-Z-]|$)/;
const WRITING_WORD = /(?:^|[_-])(?:and|or|then)[_-]|[a-z](?:And|Or)[A-Z]/;

export function operationOf(body?: string): Operation | undefined {
  if (!body || (!body.includes('"jsonrpc"') && !body.includes('"query"'))) return undefined;
  let call;
  try {
    call = JSON.parse(body);
  } catch {
    return undefined;
  }
  return call?.jsonrpc ? rpcOperation(call.method, call.params?.name) : graphqlOperation(call?.query);
}

function rpcOperation(method: unknown, tool: unknown): Operation | undefined {
  if (typeof method !== "string" || !PLAIN_NAME.test(method)) return undefined;
  if (method !== "tools/call") return { name: method, when: { json: { method } }, reads: READING_METHOD.test(method) };
  if (typeof tool !== "string" || !PLAIN_NAME.test(tool)) return undefined;
  return {
    name: `${method} ${tool}`,
    when: { json: { method, "params.name": tool } },
    reads: READING_TOOL.test(tool) && !WRITING_WORD.test(tool),
  };
}

function graphqlOperation(query: unknown): Operation | undefined {
  const calls = typeof query === "string" && query.includes("{") ? graphqlCalls(query) : undefined;
  if (calls?.length !== 1 || calls[0].fields.length === 0) return undefined;
  const { operation } = calls[0];
  const fields = calls[0].fields.toSorted();
  return {
    name: `${operation} ${fields.join(", ")}`,
    when: { graphql: { operation, fields } },
    reads: operation === "query",
  };
}

export function endpointOf({ method, url, body }: { method: string; url: string; body?: string }): string {
  const question = url.indexOf("?");
  const segments = url.slice(url.startsWith("https://") ? 8 : 0, question < 0 ? undefined : question).split("/");
  const place = segments.map((segment, index) => index > 0 && isIdentifier(segment) ? "{id}" : segment).join("/");
  const operation = operationOf(body);
  return operation ? `${method} ${place} ${operation.name}` : `${method} ${place}`;
}
