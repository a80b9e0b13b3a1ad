/** The few records that new rules are tried on, kept from one pass over the traffic to spare another. */
import type { Policy } from "../policy/policy.ts";
import type { Traffic, TrafficRecord } from "../traffic/traffic.ts";
import { testedDenials } from "./past.ts";

const MAX_BYTES = 16 * 1024 * 1024;

export class Shortlist {
  /** As JSON, which takes a fraction of the memory. */
  #lines: string[] = [];
  #bytes = 0;

  constructor(private traffic: Pick<Traffic, "pages">, private base?: Policy) {}

  add(record: TrafficRecord): void {
    if (this.#bytes > MAX_BYTES) return;
    const line = JSON.stringify(record);
    this.#bytes += line.length;
    if (this.#bytes > MAX_BYTES) this.#lines = [];
    else this.#lines.push(line);
  }

  /** Where too many were added to keep, all of the traffic is read again. Then come the denials of the base's tests. */
  async *pages(): AsyncIterable<TrafficRecord[]> {
    if (this.#bytes > MAX_BYTES) yield* this.traffic.pages("full");
    for (const line of this.#lines) yield [JSON.parse(line)];
    yield testedDenials(this.base);
  }
}
