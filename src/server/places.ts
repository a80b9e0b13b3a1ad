/** Each connection and each HTTP/2 stream takes one of its agent's places. */
import type { Duplex } from "node:stream";
import { descriptorShares } from "../descriptors.ts";
import { Admission, cut } from "../http/admission.ts";
import type { Header } from "../http/message.ts";
import { readLogin } from "../pipeline/agents.ts";
import { identify, type Sender } from "../pipeline/identify.ts";
import type { Services } from "../pipeline/services.ts";
import { denial, TRY_AGAIN } from "../policy/decision.ts";
import { writeLastResponse } from "./bad_connection.ts";

/** One for the process, as its descriptors are. */
export const PLACES: Admission = new Admission(descriptorShares().agents);

export const overShare = (agent: string): string =>
  `The agent ${agent} has no share left of the proxy's ${PLACES.capacity} connections and HTTP/2 streams.`;

/** Counts a connection as the agent's that first logs in on it. If that agent has no place left, it answers so. */
export function admits(socket: Duplex, headers: Header[], services: Services): boolean {
  if (!PLACES.isStranger(socket)) return true;
  const seats = (sender?: Sender): boolean => {
    if (!sender || !PLACES.isStranger(socket) || PLACES.seat(socket, sender.policy.agent)) return true;
    const reason = overShare(sender.policy.agent);
    services.warn(reason);
    writeLastResponse(socket, denial("unavailable", reason, TRY_AGAIN));
    return false;
  };
  const sender = identify(readLogin(headers), services);
  if (!(sender instanceof Promise)) return seats(sender);
  // A job's token that is new here is being looked up. If that fails, the pipeline says so.
  sender.then((sender) => seats(sender) || cut(socket, "its agent had its share of connections"), () => {});
  return true;
}
