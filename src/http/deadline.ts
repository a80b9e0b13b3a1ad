/** Time limits that are set and cleared on every request. A timer each would cost more than deciding the request. */

const TICK_MS = 250;
const watched = new Set<Deadline>();
let now = 0;

Deno.unrefTimer(setInterval(() => advanceClock(TICK_MS), TICK_MS));

export function advanceClock(ms: number): void {
  now += ms;
  for (const deadline of watched) deadline.check();
}

export class Deadline {
  #due = Infinity;
  #expire: () => void;

  constructor(expire: () => void) {
    this.#expire = expire;
    watched.add(this);
  }

  /** Replaces the limit; `Infinity` lifts it. */
  set(ms: number): void {
    this.#due = now + ms;
  }

  check(): void {
    if (this.#due >= now) return;
    this.#due = Infinity;
    this.#expire();
  }

  [Symbol.dispose](): void {
    watched.delete(this);
  }
}
