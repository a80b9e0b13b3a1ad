/** For each agent. */
export const MAX_WAITING = 256;

export class QueueFull extends Error {
  override message = `${MAX_WAITING} of this agent's calls wait already`;
}

/** Bounds the calls under way. Agents take turns at the free places, so that a flood from one delays mostly itself. */
export class FairQueue {
  #free: number;
  /** The agent whose turn is next comes first. */
  #waiting = new Map<string, Set<() => void>>();

  constructor(places: number) {
    this.#free = places;
  }

  async run<T>(agent: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    if (this.#free > 0) this.#free--;
    else await this.#turn(agent, signal);
    try {
      return await work();
    } finally {
      this.#passOn();
    }
  }

  #turn(agent: string, signal: AbortSignal): Promise<void> {
    const line = this.#waiting.getOrInsert(agent, new Set());
    if (line.size >= MAX_WAITING) throw new QueueFull();
    return new Promise((resolve, reject) => {
      line.add(resolve);
      signal.addEventListener("abort", () => line.delete(resolve) && reject(signal.reason));
    });
  }

  #passOn(): void {
    for (const [agent, line] of this.#waiting) {
      this.#waiting.delete(agent);
      const [next] = line;
      if (!next) continue;
      line.delete(next);
      this.#waiting.set(agent, line);
      return next();
    }
    this.#free++;
  }
}
