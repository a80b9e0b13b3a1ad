/** What the handler needs of a request, whichever protocol brought it. */
import type { Duplex } from "node:stream";
import type { AuditRecord, Opening, Outcome } from "../audit/record.ts";
import type { HttpRequest, HttpResponse } from "../http/message.ts";
import type { Judge } from "../decide/judge/judge.ts";
import type { Policy } from "../policy/policy.ts";
import type { RateLimit } from "../rate_limit.ts";
import type { Scheme } from "../request/url.ts";
import type { Caller } from "../upstream/connection.ts";
import type { Upstream } from "../upstream/upstream.ts";
import type { Agents, Login } from "./agents.ts";
import type { Approvals } from "./approvals.ts";
import type { Meter } from "./meter.ts";

/** Longer than the idle limits of clients' own pools, so that they close first. */
export const IDLE_MS = 10 * 60_000;

export interface Exchange extends Caller {
  readonly request: HttpRequest;
  readonly tunnel?: Tunnel;
  /** Set once the request is allowed. It hangs here since a Set of them all kept dead requests from being collected. */
  flight?: { review(): Promise<void> };
  /** Tells an agent that waits with `Expect: 100-continue` to send its body. */
  invite(): void;
  /** Settles when the response has been handed over. If its body fails, the agent sees it break off. */
  respond(response: HttpResponse): Promise<void> | void;
  /** Sends a response that has a channel, and hands over the agent's end. Only HTTP/1 can ask for one. */
  switchProtocols?(response: HttpResponse): Duplex;
  /** Cuts the agent off, which stops the origin's side too. */
  abort(): void;
}

/** Serves the requests on one connection. */
export interface ProtocolServer {
  /** Those under way. */
  readonly exchanges: Exchange[];
  /** Closes the connection as soon as no request is under way. */
  drain(): void;
}

export interface Tunnel {
  scheme: Scheme;
  /** The target of CONNECT. */
  authority: string;
  /** The name in the TLS handshake. */
  servername?: string;
  login?: Login;
  /** As it was at CONNECT. It serves only to name the agent once its token is revoked. */
  policy: Policy;
}

export type Announcement = Opening & Pick<AuditRecord, "status">;

/** What every connection of one proxy shares. */
export interface Services {
  /** Replaced on a reload. */
  agents: Agents;
  judge?: Judge;
  upstream: Upstream;
  approvals: Approvals;
  /** For the limits of policies, and on appeals. They outlast a reload. */
  counters: RateLimit;
  meter: Meter;
  log: { begin(opening: Opening): void; finish(id: string, outcome: Outcome): void };
  /** Hears of each decision once its status is known. */
  announce?(announcement: Announcement): void;
  /** Tells the operator of trouble, without repeating itself. */
  warn(text: string): void;
}
