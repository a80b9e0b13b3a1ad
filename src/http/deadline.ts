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

/** Nothing came within the time allowed. */
export class Silence extends Error {
  override message = "it did not answer in time";
}

/** Bounds a wait, and stops the work behind it when it fails. */
export async function within<T>(ms: number, work: Promise<T>, stop?: () => void): Promise<T> {
  const { promise: late, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(() => reject(new Silence()), ms);
  try {
    return await Promise.race([work, late]);
  } catch (error) {
    stop?.();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
