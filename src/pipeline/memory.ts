/** The memory that requests under way may take, and each agent's share of it. */

const POOL_BYTES = 320 * 1024 * 1024;

/** An agent may hold as much as is left for the others, so those that come later always find some. */
export class Memory {
  #held = new Map<string, number>();

  constructor(private free: number = POOL_BYTES) {}

  /** False, and nothing is taken, if that would be more than the agent's share. */
  take(agent: string, bytes: number): boolean {
    const held = (this.#held.get(agent) ?? 0) + bytes;
    if (held > this.free - bytes) return false;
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

/** What one request has taken. */
export class Claim implements Disposable {
  #bytes = 0;

  constructor(private readonly memory: Memory, readonly agent: string) {}

  take(bytes: number): boolean {
    const taken = this.memory.take(this.agent, bytes);
    if (taken) this.#bytes += bytes;
    return taken;
  }

  [Symbol.dispose](): void {
    this.memory.give(this.agent, this.#bytes);
    this.#bytes = 0;
  }
}
