import type { Exchange } from "../pipeline/exchange.ts";

/** Longer than the idle limits of clients' own pools, so that they close first. */
export const IDLE_MS = 10 * 60_000;

/** Serves the requests on one connection. */
export interface ProtocolServer {
  /** Those under way. */
  readonly exchanges: Exchange[];
  /** Closes the connection as soon as no request is under way. */
  drain(): void;
}
