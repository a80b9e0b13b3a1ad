/** The responses that the proxy gives in its own name. */
import { Buffer } from "node:buffer";
import type { Header, HttpResponse } from "../http/message.ts";
import type { Decision } from "../policy/decision.ts";

/** The proxy answers for this name itself. `.internal` is never in public DNS. */
export const APPEAL_HOST = "crabtrap.internal";

const REASONS: Record<number, string> = {
  202: "Accepted",
  400: "Bad Request",
  403: "Forbidden",
  404: "Not Found",
  407: "Proxy Authentication Required",
  408: "Request Timeout",
  414: "URI Too Long",
  429: "Too Many Requests",
  431: "Request Header Fields Too Large",
  502: "Bad Gateway",
  503: "Service Unavailable",
  504: "Gateway Timeout",
};

export function jsonResponse(status: number, content: object, headers: Header[] = []): HttpResponse {
  const body = Buffer.from(`${JSON.stringify(content)}\n`);
  return {
    status,
    reason: REASONS[status] ?? "",
    headers: [["Content-Type", "application/json"], ["Content-Length", `${body.length}`], ...headers],
    body,
    trailers: [],
  };
}

export function howToAppeal(id: string): string {
  return `To ask a person to allow this request, POST {"request_id":"${id}","justification":"why you need it"} to ` +
    `http://${APPEAL_HOST}/appeal through this proxy.`;
}

/** A record has a `digest` if its denial can be appealed. */
export function denialResponse(
  { status = 403, code, reason, decided_by, retry_after }: Decision,
  record?: { id: string; digest?: string },
): HttpResponse {
  const headers: Header[] = retry_after === undefined ? [] : [["Retry-After", `${retry_after}`]];
  const appeal = record?.digest && howToAppeal(record.id);
  const content = { error: "denied_by_crabtrap", code, reason, decided_by, request_id: record?.id, appeal };
  return jsonResponse(status, content, headers);
}

export function failureResponse(status: number, reason: string, id: string): HttpResponse {
  return jsonResponse(status, { error: "origin_failed", reason, request_id: id });
}

export const CHALLENGE: HttpResponse = jsonResponse(
  407,
  { error: "login_needed", reason: "This proxy needs a valid login: http://AGENT:TOKEN@host:port" },
  [["Proxy-Authenticate", 'Basic realm="crabtrap"']],
);
