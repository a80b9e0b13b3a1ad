/** The responses that the proxy gives in its own name. */
import { Buffer } from "node:buffer";
import type { Header, HttpResponse } from "../http/message.ts";
import type { Decision } from "../policy/decision.ts";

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

export function jsonAnswer(status: number, content: object, headers: Header[] = []): HttpResponse {
  const body = Buffer.from(`${JSON.stringify(content)}\n`);
  return {
    status,
    reason: REASONS[status] ?? "",
    headers: [["Content-Type", "application/json"], ["Content-Length", `${body.length}`], ...headers],
    body,
    trailers: [],
  };
}

export function denialAnswer(
  { status = 403, reason, decided_by, retry_after }: Decision,
  id?: string,
  appeal?: string,
): HttpResponse {
  const headers: Header[] = retry_after === undefined ? [] : [["Retry-After", `${retry_after}`]];
  return jsonAnswer(status, { error: "denied_by_crabtrap", reason, decided_by, request_id: id, appeal }, headers);
}

export function failureAnswer(status: number, reason: string, id: string): HttpResponse {
  return jsonAnswer(status, { error: "origin_failed", reason, request_id: id });
}

export const CHALLENGE: HttpResponse = jsonAnswer(
  407,
  { error: "login_needed", reason: "This proxy needs a valid login: http://AGENT:TOKEN@host:port" },
  [["Proxy-Authenticate", 'Basic realm="crabtrap"']],
);
