/** Keeps one agent from filling the journal, which would have every agent refused. */
import { rest } from "../turns.ts";

/** The pace of one agent once a quarter is full: 5 MB/s, which is well under the loader's. */
const BYTES_A_MS = 5000;
/** A shorter debt waits, since a timer for each record would cost more than the record. */
const MIN_REST_MS = 20;
const MAX_REST_MS = 2000;

export class JournalShares {
  /** About how much of the backlog is each agent's, and until when it has used up its pace. */
  #agents = new Map<string, { bytes: number; busyUntil: number }>();

  constructor(private maxBytes: number) {}

  charge(agent: string, bytes: number, backlog: number): void {
    const share = this.#agents.get(agent) ?? this.#agents.getOrInsert(agent, { bytes: 0, busyUntil: 0 });
    share.bytes += bytes;
    if (backlog < this.maxBytes / 4) return;
    const now = performance.now();
    share.busyUntil = Math.min(Math.max(share.busyUntil, now) + bytes / BYTES_A_MS, now + MAX_REST_MS);
    if (share.busyUntil - now > MIN_REST_MS) rest(agent, share.busyUntil - now);
  }

  /** An agent may have three bytes for each that it leaves free. */
  isOver(agent: string, backlog: number): boolean {
    return (this.#agents.get(agent)?.bytes ?? 0) > 3 * (this.maxBytes - backlog);
  }

  /** What has been loaded is taken to be everyone's in proportion. */
  shrinkTo(backlog: number): void {
    const sum = this.#agents.values().reduce((sum, { bytes }) => sum + bytes, 0);
    if (sum > backlog) { for (const share of this.#agents.values()) share.bytes *= backlog / sum; }
  }
}
