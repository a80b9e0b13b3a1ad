/** The runtime finishes every handshake that is ready in one go, so an agent has only a few under way. */
import { LRUCache } from "lru-cache";
import { within } from "../http/deadline.ts";

/** One origin has fewer, so that however many dials wait for one that is down, the agent's others get through. */
const AT_ONCE = { origin: 16, agent: 32 };
/** After this long a dial makes room for the next. */
const SLOW_MS = 250;

export class DialQueue {
  /** For the latest dials of each agent, and of each of its origins, the promises that they have made room. */
  #latest = new LRUCache<string, Promise<void>[]>({ max: 1024, memoMethod: () => [] });

  run<T>(agent: string, origin: string, dial: () => Promise<T>): Promise<T> {
    return this.#inLine(`${agent} ${origin}`, AT_ONCE.origin, () => this.#inLine(agent, AT_ONCE.agent, dial));
  }

  #inLine<T>(key: string, atOnce: number, dial: () => Promise<T>): Promise<T> {
    const latest = this.#latest.memo(key);
    const room = latest.length < atOnce ? Promise.resolve() : latest.shift()!;
    const dialled = room.then(dial);
    latest.push(room.then(() => within(SLOW_MS, dialled)).then(() => {}, () => {}));
    return dialled;
  }
}
