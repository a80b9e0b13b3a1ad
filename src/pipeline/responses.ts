/** The responses that the proxy gives in its own name. */
import { Buffer } from "node:buffer";
import type { Header, HttpResponse } from "../http/message.ts";
import type { Code, Decision } from "../policy/decision.ts";
import { shortId } from "../short_id.ts";
import { counted } from "../text.ts";

/** The proxy answers for this name itself. `.internal` is never in public DNS. */
export const OWN_HOST = "crabtrap.internal";
export const PLACEHOLDERS_PATH = "/placeholders";

const REASONS: Record<number, string> = {
  200: "OK",
  202: "Accepted",
  300: "Multiple Choices",
  303: "See Other",
  400: "Bad Request",
  403: "Forbidden",
  404: "Not Found",
  407: "Proxy Authentication Required",
  408: "Request Timeout",
  414: "URI Too Long",
  426: "Upgrade Required",
  429: "Too Many Requests",
  431: "Request Header Fields Too Large",
  502: "Bad Gateway",
  503: "Service Unavailable",
  504: "Gateway Timeout",
};

/** The denials that a change to the policy can lift. */
const MENDABLE: Code[] = ["no_rule", "judge", "no_verdict", "too_many_denials", "private_address", "leak"];

export function typedResponse(status: number, type: string, text: string, headers: Header[] = []): HttpResponse {
  const body = Buffer.from(`${text}\n`);
  return {
    status,
    reason: REASONS[status] ?? "",
    headers: [["Content-Type", type], ["Content-Length", `${body.length}`], ...headers],
    body,
    trailers: [],
  };
}

export function jsonResponse(status: number, content: object, headers?: Header[]): HttpResponse {
  return typedResponse(status, "application/json", JSON.stringify(content), headers);
}

export function howToAppeal(id: string): string {
  return `To ask a person to allow this request, POST {"request_id":"${id}","justification":"why you need it"} to ` +
    `http://${OWN_HOST}/appeal through this proxy.`;
}

/** What a denial says of its record, which has a `digest` if the denial can be appealed. */
export interface Denied {
  id: string;
  digest?: string;
}

export function isMendable({ code }: Pick<Decision, "code">): boolean {
  return MENDABLE.includes(code);
}

/** One line for the person and the model: who denied, why, and what to do. */
export function denialText(decision: Decision, record?: Denied): string {
  const reason = decision.reason.replace(/[\s\p{Cc}]+/gu, " ").trim().replace(/(?<![.!?])$/, ".");
  const id = record && shortId(record.id);
  return `crabtrap denied this request${id ? ` (${id})` : ""}: ${reason} ${whatToDo(decision, id)}`.trim();
}

function whatToDo(decision: Decision, id?: string): string {
  if (decision.code === "pending") return "A person replies with: crabtrap approvals";
  if (decision.retry_after !== undefined) return `Try again in ${counted(decision.retry_after, "second")}.`;
  if (id && isMendable(decision)) return `If it is needed, the user can run in another terminal: crabtrap allow ${id}`;
  return "Do not send it again as it is; tell the user if the work needs it.";
}

export function denialContent(decision: Decision, record?: Denied): object {
  const { code, reason, decided_by } = decision;
  const [message, appeal] = [denialText(decision, record), record?.digest && howToAppeal(record.id)];
  return { error: "denied_by_crabtrap", message, code, reason, decided_by, request_id: record?.id, appeal };
}

/** A denial as JSON, which is its form for every client that needs no other. */
export function denialResponse(decision: Decision, record?: Denied, content?: object): HttpResponse {
  const { status = 403, retry_after } = decision;
  const headers: Header[] = retry_after === undefined ? [] : [["Retry-After", `${retry_after}`]];
  return jsonResponse(status, { ...denialContent(decision, record), ...content }, headers);
}

export function failureResponse(status: number, reason: string, id: string): HttpResponse {
  return jsonResponse(status, { error: "origin_failed", reason, request_id: id });
}

export const CHALLENGE: HttpResponse = jsonResponse(
  407,
  { error: "login_needed", reason: "This proxy needs a valid login: http://AGENT:TOKEN@host:port" },
  [["Proxy-Authenticate", 'Basic realm="crabtrap"']],
);
