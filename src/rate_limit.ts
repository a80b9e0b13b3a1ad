/** Counts events over a sliding window, for each key. */
export class RateLimit {
  /** The times of each key's events, oldest first; those before `first` have left the window. */
  #logs = new Map<string, { times: number[]; first: number }>();

  constructor(readonly now: () => number = () => performance.now()) {}

  /** The whole seconds until `count` more events would keep within the rate; 0 if they would now. */
  wait(key: string, { limit, windowMs }: Rate, count: number = 1): number {
    const log = this.#logs.get(key);
    if (!log) return 0;
    const since = this.now() - windowMs;
    while (log.times[log.first] <= since) log.first++;
    if (log.first * 2 > log.times.length) Object.assign(log, { times: log.times.slice(log.first), first: 0 });
    const lastToLeave = Math.min(log.times.length + count - limit, log.times.length) - 1;
    return lastToLeave < log.first ? 0 : Math.ceil((log.times[lastToLeave] - since) / 1000);
  }

  add(key: string, count: number = 1): void {
    const { times } = this.#logs.getOrInsertComputed(key, () => ({ times: [], first: 0 }));
    while (count-- > 0) times.push(this.now());
  }
}

export interface Rate {
  limit: number;
  windowMs: number;
}
