import type { Duplex } from "node:stream";
import { malformed } from "../decide/guards.ts";
import type { WireError } from "../http/parser.ts";
import { writeMessage } from "../http/writer.ts";
import type { Decision } from "../policy/decision.ts";
import { redacted } from "../credentials/redact.ts";
import { denialAnswer } from "../pipeline/responses.ts";
import { Entry } from "../pipeline/record_writer.ts";
import type { Services, Tunnel } from "../pipeline/exchange.ts";
import { statusLine } from "./http1_exchange.ts";

/** Answers and records what never became a request. Without a login there is no agent to record it under. */
export function refuseConnection(
  socket: Duplex,
  { message, status }: WireError,
  services: Services,
  tunnel?: Tunnel,
): void {
  const unread = tunnel && /not valid HTTP|nothing came/.test(message);
  const decision = malformed(
    unread ? `${message}. Another protocol needs its host under passthrough` : message,
    status,
  );
  const policy = tunnel?.policy ?? services.agents.identify();
  const entry = policy && new Entry(services, policy);
  entry?.begin({
    method: "-",
    url: tunnel ? `${tunnel.scheme}://${shownAuthority(tunnel, services)}` : "-",
    headers: [],
  }, decision);
  writeLastAnswer(socket, decision, entry?.id);
  entry?.answered(status);
  entry?.finish();
}

export function writeLastAnswer(socket: Duplex, decision: Decision, id?: string): void {
  const answer = denialAnswer(decision, id);
  answer.headers.push(["Connection", "close"]);
  writeMessage(socket, statusLine(answer), answer, false);
}

export function shownAuthority({ authority, policy }: Tunnel, { agents }: Services): string {
  return redacted(authority, agents.vaultOf(policy).scanner);
}
