/** Answers and records what never became a request. */
import type { Duplex } from "node:stream";
import { redacted } from "../credentials/redact.ts";
import { malformed } from "../decide/guards.ts";
import { NotHttp, type WireError } from "../http/parser.ts";
import { writeMessage } from "../http/writer.ts";
import type { Tunnel } from "../pipeline/exchange.ts";
import { RecordWriter } from "../pipeline/record_writer.ts";
import { denialResponse } from "../pipeline/responses.ts";
import type { Services } from "../pipeline/services.ts";
import { type Decision, Refusal } from "../policy/decision.ts";
import { statusLine } from "./http1_exchange.ts";

export function refuseConnection(socket: Duplex, error: WireError, services: Services, tunnel?: Tunnel): void {
  const advice = tunnel && error instanceof NotHttp ? ". Another protocol needs its host under passthrough" : "";
  const decision = malformed(error.message + advice, error.status);
  const policy = tunnel?.policy ?? services.agents.identify();
  // Without a login there is no agent to record it under.
  if (!policy) return writeLastResponse(socket, decision);
  const record = new RecordWriter(services, (tunnel?.job ?? services.jobs.of(policy.agent)).id);
  const url = tunnel ? `${tunnel.scheme}://${shownAuthority(tunnel, services)}` : "-";
  try {
    record.open(policy, { method: "-", url, headers: [] }, decision);
  } catch (error) {
    // The journal's failure has been reported, and the connection is refused as it is.
    if (!(error instanceof Refusal)) throw error;
  }
  writeLastResponse(socket, decision, record);
  record.respond(error.status);
  record.close();
}

export function writeLastResponse(socket: Duplex, decision: Decision, record?: RecordWriter): void {
  const response = denialResponse(decision, record);
  response.headers.push(["Connection", "close"]);
  writeMessage(socket, statusLine(response), response, false);
}

export function shownAuthority({ authority, policy }: Tunnel, { agents }: Services): string {
  return redacted(authority, agents.vaultOf(policy).scanner);
}
