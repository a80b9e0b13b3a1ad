/** The work on a response before the agent gets it. */
import type { Buffer } from "node:buffer";
import { scrubbed, withoutEchoes } from "../credentials/echo.ts";
import { causeOf } from "../errors.ts";
import type { Body, HttpResponse } from "../http/message.ts";
import { OriginFailure } from "../upstream/failure.ts";
import type { Permit } from "./authorize.ts";

export function inspect({ echoes, context }: Permit, response: HttpResponse): HttpResponse {
  if (echoes.length === 0) return response;
  try {
    return withoutEchoes(response, echoes);
  } catch (error) {
    context.exchange.hangup.listener?.();
    throw new OriginFailure("The response could hold a secret, and cannot be searched", new Error(causeOf(error)));
  }
}

/** The same for what an origin sends after a WebSocket handshake. */
export function inspectChannel({ echoes }: Permit, bytes: AsyncIterable<Buffer>): Body {
  return echoes.length > 0 ? scrubbed(bytes, echoes) : bytes;
}

export const inspectInterim = inspect;

/** Whether the response, interim ones included, must be searched for real values. */
export function mayEcho({ echoes }: Permit): boolean {
  return echoes.length > 0;
}
