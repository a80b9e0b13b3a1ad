/** Each connection and each HTTP/2 stream takes one of its agent's places. */
import type { Duplex } from "node:stream";
import { descriptorShares } from "../descriptors.ts";
import { Admission } from "../http/admission.ts";
import type { Header } from "../http/message.ts";
import { readLogin } from "../pipeline/agents.ts";
import type { Services } from "../pipeline/services.ts";
import { denial, TRY_AGAIN } from "../policy/decision.ts";
import { writeLastResponse } from "./bad_connection.ts";

/** One for the process, as its descriptors are. */
export const PLACES: Admission = new Admission(descriptorShares().agents);

export const overShare = (agent: string): string =>
  `The agent ${agent} has its share of the proxy's ${PLACES.capacity} connections and HTTP/2 streams already.`;

/** Counts a connection as the agent's that first logs in on it. If that agent has no place left, it answers so. */
export function admits(socket: Duplex, headers: Header[], { agents, warn }: Services): boolean {
  const agent = PLACES.isStranger(socket) && agents.identify(readLogin(headers))?.agent;
  if (!agent || PLACES.seat(socket, agent)) return true;
  warn(overShare(agent));
  writeLastResponse(socket, denial("unavailable", overShare(agent), TRY_AGAIN));
  return false;
}
