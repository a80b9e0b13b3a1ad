import { UNIT_MS } from "./time_units.ts";

const LONGEST_WINDOW_MS = UNIT_MS.d;

/** The times of one key's events, oldest first; those before `first` have left the window. */
interface Log {
  times: number[];
  first: number;
  windowMs?: number;
}

/** Counts events over a sliding window, for each key. */
export class RateLimit {
  #logs = new Map<string, Log>();
  #sweepAt = 1000;

  constructor(readonly now: () => number = () => performance.now()) {}

  /** The whole seconds until `count` more events would keep within the rate; 0 if they would now. */
  wait(key: string, { limit, windowMs }: Rate, count: number = 1): number {
    const log = this.#logOf(key);
    log.windowMs = windowMs;
    const since = this.#dropOld(log);
    const lastToLeave = Math.min(log.times.length + count - limit, log.times.length) - 1;
    return lastToLeave < log.first ? 0 : Math.ceil((log.times[lastToLeave] - since) / 1000);
  }

  /** `ageMs` is how long ago they happened. They count from no earlier than those before them. */
  add(key: string, count: number = 1, ageMs: number = 0): void {
    const log = this.#logOf(key);
    this.#dropOld(log);
    const time = Math.max(this.now() - ageMs, log.times.at(-1) ?? -Infinity);
    while (count-- > 0) log.times.push(time);
  }

  /** How many events are in the key's window. */
  count(key: string): number {
    const log = this.#logOf(key);
    this.#dropOld(log);
    return log.times.length - log.first;
  }

  windowOf(key: string): number {
    return this.#logs.get(key)?.windowMs ?? LONGEST_WINDOW_MS;
  }

  /** Returns the start of the window. */
  #dropOld(log: Log): number {
    const since = this.now() - (log.windowMs ?? LONGEST_WINDOW_MS);
    while (log.times[log.first] <= since) log.first++;
    if (log.first * 2 > log.times.length) Object.assign(log, { times: log.times.slice(log.first), first: 0 });
    return since;
  }

  #logOf(key: string): Log {
    // Jobs come and go, and their keys with them.
    if (this.#logs.size >= this.#sweepAt) {
      for (const [key, log] of this.#logs) if (!(log.times.at(-1)! > this.#dropOld(log))) this.#logs.delete(key);
      this.#sweepAt = Math.max(1000, this.#logs.size * 2);
    }
    return this.#logs.getOrInsertComputed(key, () => ({ times: [], first: 0 }));
  }
}

export interface Rate {
  limit: number;
  windowMs: number;
}
