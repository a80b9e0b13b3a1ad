/** The memory that requests under way may take, and each agent's share of it. */
import { isWhole } from "../http/body_stream.ts";
import { type Decision, denial, TRY_AGAIN } from "../policy/decision.ts";
import type { Exchange } from "./exchange.ts";

const POOL_BYTES = 256 * 1024 * 1024;
/** As it came, decoded, redacted, and as the record and the judge get it. */
const HEAD_COPIES = 8;
/** Two sockets, and what is on its way between them. */
const REQUEST_BYTES = 128 * 1024;
/** What an HTTP/2 stream may send before it is read. */
const WINDOW_BYTES = 256 * 1024;

/** What a request may take without its body being held. */
export function memoryFor({ request: { target, headers, body }, http2 }: Exchange): number {
  const head = headers.reduce((size, [name, value]) => size + name.length + value.length, target.length);
  return REQUEST_BYTES + head * HEAD_COPIES + (http2 && !isWhole(body) ? WINDOW_BYTES : 0);
}

/** Of memory or disk. An agent may hold as much as is left for the others, so those that come later always find some. */
export class Shares {
  #held = new Map<string, number>();

  constructor(private free: number = POOL_BYTES) {}

  /** False, and nothing is taken, if that would be more than the agent's share. */
  take(agent: string, bytes: number): boolean {
    const held = (this.#held.get(agent) ?? 0) + bytes;
    if (bytes > 0 && held > this.free - bytes) return false;
    this.#held.set(agent, held);
    this.free -= bytes;
    return true;
  }

  give(agent: string, bytes: number): void {
    this.#held.set(agent, (this.#held.get(agent) ?? 0) - bytes);
    this.free += bytes;
  }
}

export const OVER_SHARE = "this agent's requests hold their share of the proxy's memory already";
export const NO_MEMORY: Decision = denial("unavailable", `The request was refused, since ${OVER_SHARE}.`, TRY_AGAIN);

/** What one request has taken. */
export class Claim implements Disposable {
  #bytes = 0;

  constructor(private readonly shares: Shares, readonly agent: string) {}

  take(bytes: number): boolean {
    const taken = this.shares.take(this.agent, bytes);
    if (taken) this.#bytes += bytes;
    return taken;
  }

  give(bytes: number): void {
    // A review can outlast its request, which has given back all.
    bytes = Math.min(bytes, this.#bytes);
    this.shares.give(this.agent, bytes);
    this.#bytes -= bytes;
  }

  [Symbol.dispose](): void {
    this.give(this.#bytes);
  }
}
