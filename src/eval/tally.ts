/** Adds results up, in memory that does not grow with the traffic. */
import { endpointOf } from "../request/endpoint.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";
import { type Change, CHANGES, MAX_KEY_LENGTH, type Result } from "./result.ts";

const MAX_GROUPS = 5000;
const EXAMPLES = 3;

export const GROUPINGS = {
  endpoint: (_, record) => endpointOf(record),
  host: ({ url }) => url.split(/[/?]/, 3)[2] ?? url,
  method: ({ method }) => method,
  url: ({ url }) => url,
  original: ({ original }) => original ?? "unknown",
  decision: ({ decision }) => decision ?? "unknown",
  agreement: ({ change }) => change === "same" ? "same" : "changed",
  decided_by: ({ decided_by }) => decided_by ?? "unknown",
  rule: ({ rule }) => rule ?? "(no rule)",
} satisfies Record<string, (result: Result, record: TrafficRecord) => string>;
export type Grouping = keyof typeof GROUPINGS;

export type Counts = Record<"total" | "same" | "newly_allowed" | "newly_denied" | "newly_asked" | "errors", number>;

export interface ChangedEndpoint {
  change: Change;
  endpoint: string;
  count: number;
  examples: Result[];
}

export interface Totals extends Counts {
  /** The share of requests that the draft leaves to the judge, or would if it did not only observe. */
  judge_rate: number;
  /** Those of the errors whose decision cannot be known from the record. */
  unknown: number;
  labels: { total: number; agreed: number };
  /** Newly allowed first, and within a kind the most frequent first. */
  changes: ChangedEndpoint[];
  groups?: (Counts & { key: string })[];
}

const noCounts = (): Counts => ({ total: 0, same: 0, newly_allowed: 0, newly_denied: 0, newly_asked: 0, errors: 0 });

export class Tally {
  #counts = noCounts();
  #judged = 0;
  #unknown = 0;
  #labels = { total: 0, agreed: 0 };
  #changes = new Map(CHANGES.map((change) => [change, new Map<string, ChangedEndpoint>()]));
  #groups = new Map<string, Counts>();

  constructor(readonly groupBy?: Grouping) {}

  add(result: Result, record: TrafficRecord): void {
    const { change, label, decision } = result;
    count(this.#counts, result);
    if (this.groupBy) count(bounded(this.#groups, GROUPINGS[this.groupBy](result, record), noCounts), result);
    if (result.decided_by === "judge" || result.decided_by === "observe") this.#judged++;
    if (result.unknown) this.#unknown++;
    if (label && decision) this.#labels.total++;
    if (label === decision) this.#labels.agreed++;
    if (change === "same") return;
    const changed = bounded(
      this.#changes.get(change)!,
      result.endpoint!,
      (endpoint): ChangedEndpoint => ({ change, endpoint, count: 0, examples: [] }),
    );
    changed.count++;
    if (changed.examples.length < EXAMPLES && !changed.examples.some(({ url }) => url === result.url)) {
      changed.examples.push(result);
    }
  }

  totals(): Totals {
    return {
      ...this.#counts,
      judge_rate: this.#judged / (this.#counts.total || 1),
      unknown: this.#unknown,
      labels: this.#labels,
      changes: [...this.#changes.values()].flatMap((kind) => [...kind.values()].sort((a, b) => b.count - a.count)),
      groups: this.groupBy &&
        [...this.#groups].map(([key, counts]) => ({ key, ...counts })).sort((a, b) => b.total - a.total),
    };
  }
}

function count(counts: Counts, { change }: Result): void {
  counts.total++;
  counts[change === "error" ? "errors" : change]++;
}

function bounded<T>(groups: Map<string, T>, name: string, create: (key: string) => T): T {
  const key = name.slice(0, MAX_KEY_LENGTH);
  return groups.getOrInsertComputed(groups.size < MAX_GROUPS || groups.has(key) ? key : "(all others)", create);
}
