/** The runtime finishes every handshake that is ready in one go, so an agent has only a few under way. */
import { within } from "../http/deadline.ts";

const AT_ONCE = 16;
/** After this long a dial makes room for the next, so that a host that is down does not hold the agent's others up. */
const SLOW_MS = 250;

export class DialQueue {
  /** For each agent's latest dials, oldest first, the promise that it has made room. */
  #latest = new Map<string, Promise<void>[]>();

  run<T>(agent: string, dial: () => Promise<T>): Promise<T> {
    const latest = this.#latest.getOrInsert(agent, []);
    const room = latest.length < AT_ONCE ? Promise.resolve() : latest.shift()!;
    const dialled = room.then(dial);
    latest.push(room.then(() => within(SLOW_MS, dialled)).then(() => {}, () => {}));
    return dialled;
  }
}
