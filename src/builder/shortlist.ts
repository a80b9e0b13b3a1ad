/** The few records that new rules are tried on, kept from one pass over the traffic to spare another. */
import type { Policy } from "../policy/policy.ts";
import type { Traffic, TrafficRecord } from "../traffic/traffic.ts";
import { testedDenials } from "./past.ts";

const MAX_BYTES = 16 * 1024 * 1024;

export class Shortlist {
  #records: TrafficRecord[] = [];
  #bytes = 0;

  constructor(private traffic: Pick<Traffic, "pages">, private base?: Policy) {}

  add(record: TrafficRecord): void {
    if (this.#bytes > MAX_BYTES) return;
    this.#bytes += JSON.stringify(record).length;
    if (this.#bytes > MAX_BYTES) this.#records = [];
    else this.#records.push(record);
  }

  /** Where too many were added to keep, all of the traffic is read again. Then come the denials of the base's tests. */
  async *pages(): AsyncIterable<TrafficRecord[]> {
    yield* this.#bytes > MAX_BYTES ? this.traffic.pages("full") : [this.#records];
    yield testedDenials(this.base);
  }
}
