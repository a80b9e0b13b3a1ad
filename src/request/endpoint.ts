/** Names the endpoint of a request, so that calls that differ only in an identifier count as one. */
import { IDENTIFIER } from "./path.ts";
import { BodyView, UnreadableBody } from "./body.ts";
import { callIn, type Operation } from "./operation.ts";
import { readUrl } from "./url.ts";

/** As Stripe and many others make them: a short kind, then letters and digits at random. */
const PREFIXED_ID =
  /^[a-z]{1,12}(?:_[a-z]{1,8})?_(?=[A-Za-z\d]{8,}$)(?:(?:[A-Za-z]*\d){3}|[a-z]*\d[a-z\d]*[A-Z]|[a-z]*[A-Z][A-Za-z]*\d+[A-Za-z]|(?:[a-z\d]*[A-Z]){4})/;

export function isIdentifier(segment: string): boolean {
  return IDENTIFIER.test(segment) || PREFIXED_ID.test(segment);
}

/** The segments that could be identifiers, since splitting every path costs more than the rest of `endpointOf`. */
const MAY_IDENTIFY = /\/(?:\d|[\da-f]{7}|[a-z]{1,12}_)[^/]*/gi;

const ANY_URL = readUrl("https://example.com/");

/** The call of MCP or GraphQL in a record's body. */
export function operationOf(body?: string): Operation | undefined {
  if (!body || (!body.includes('"jsonrpc"') && !body.includes('"query"'))) return undefined;
  try {
    const operation = callIn(ANY_URL, new BodyView(body, [["Content-Type", "application/json"]]));
    return operation?.when && operation;
  } catch (error) {
    if (!(error instanceof UnreadableBody)) throw error;
  }
}

export function endpointOf({ method, url, body }: { method: string; url: string; body?: string }): string {
  const question = url.indexOf("?");
  const place = url.slice(url.startsWith("https://") ? 8 : 0, question < 0 ? undefined : question)
    .replace(MAY_IDENTIFY, (segment) => isIdentifier(segment.slice(1)) ? "/{id}" : segment);
  const operation = operationOf(body);
  return operation ? `${method} ${place} ${operation.name}` : `${method} ${place}`;
}
