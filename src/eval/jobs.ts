/** Replays what each job has read and spent, under one policy. Its records must come in their order. */
import { readsOf } from "../decide/confine.ts";
import type { Policy } from "../policy/policy.ts";
import { type JobFacts, NO_FACTS, type Read, spanOf } from "../request/facts.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";
import type { PastRequest, ReplayedDecision } from "./decision.ts";

export const tracksJobs = ({ confine, budget }: Policy): boolean => confine.length > 0 || budget !== undefined;

export class ReplayedJobs {
  #jobs = new Map<string, { tokens: number; reads: Read[] }>();
  /** The ids of requests that were sent, and that this policy would not send. */
  #unsent = new Set<string | undefined>();

  constructor(readonly policy: Policy) {}

  /** Called once for each record. The record's own facts hold what came before the first one. */
  factsBefore(record: TrafficRecord): JobFacts {
    const { facts = NO_FACTS, usage } = record;
    if (!tracksJobs(this.policy)) return facts;
    const job = this.#jobOf(record);
    const tokens = facts.tokens ?? job.tokens;
    job.tokens = tokens + (usage?.input_tokens ?? 0) + (usage?.output_tokens ?? 0);
    const recorded = facts.reads?.filter(({ id }) => !id || !this.#unsent.has(id)) ?? [];
    const reads = [...recorded, ...job.reads.filter(({ rule }) => !recorded.some((read) => read.rule === rule))];
    return { ...facts, tokens, reads: reads.length > 0 ? reads : undefined };
  }

  /** `sent` is the last word on the request, after people and limits. */
  note({ record, request }: PastRequest, decided: ReplayedDecision, sent: boolean): void {
    if (!decided.confine?.reads.length) return;
    if (sent) this.#jobOf(record).reads.push(...readsOf(request, decided, record.id));
    else if (record.decision === "allow") this.#unsent.add(record.id);
  }

  #jobOf({ job, facts }: TrafficRecord): { tokens: number; reads: Read[] } {
    return this.#jobs.getOrInsertComputed(spanOf(job, facts?.resets), () => ({ tokens: 0, reads: [] }));
  }
}
