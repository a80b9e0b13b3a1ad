/** Keeps each job's counts, and the first and last id of its records, which narrows a search for them. */
import type { TransactionSql } from "postgres";
import { escaped } from "./line.ts";
import type { AuditRecord } from "./record.ts";

const amount = (value: unknown): number => Number.isFinite(value) ? Math.min(Math.max(0, value as number), 1e12) : 0;

const SUMS = Object.entries<(record: AuditRecord) => number>({
  requests: () => 1,
  denials: ({ decision }) => Number(decision === "deny"),
  input_tokens: ({ usage }) => Math.round(amount(usage?.input_tokens)),
  output_tokens: ({ usage }) => Math.round(amount(usage?.output_tokens)),
  dollars: ({ usage }) => amount(usage?.dollars),
});

interface Span {
  ends: { job: string; agent: string; first_id: string; last_id: string };
  sums: number[];
}

/** What one batch adds. */
export class JobCounts {
  #spans = new Map<string, Span>();

  add(record: AuditRecord, sign: number = 1): void {
    const { id, job, agent } = record;
    if (job === undefined) return;
    const { ends, sums } = this.#spans.get(job) ?? this.#spans.getOrInsert(job, {
      ends: { job: escaped(job), agent: escaped(agent), first_id: id, last_id: id },
      sums: SUMS.map(() => 0),
    });
    if (id < ends.first_id) ends.first_id = id;
    else if (id > ends.last_id) ends.last_id = id;
    for (let at = 0; at < SUMS.length; at++) sums[at] += sign * SUMS[at][1](record);
  }

  /** `changes` are the records that a late outcome has changed, as they were and as they are. */
  async store(sql: TransactionSql, changes: [AuditRecord, AuditRecord][]): Promise<void> {
    for (const [before, after] of changes) {
      this.add(before, -1);
      this.add(after);
    }
    if (this.#spans.size === 0) return;
    const rows = [...this.#spans.values()].map(({ ends, sums }) => ({
      ...ends,
      ...Object.fromEntries(SUMS.map(([name], at) => [name, sums[at]])),
    }));
    await sql`
    insert into crabtrap.job_spans as known
    select * from json_populate_recordset(null::crabtrap.job_spans, ${JSON.stringify(rows)}::text::json)
    on conflict (job) do update
    set first_id = least(known.first_id, excluded.first_id), last_id = greatest(known.last_id, excluded.last_id),
      ${sql.unsafe(SUMS.map(([name]) => `${name} = known.${name} + excluded.${name}`).join())}`;
  }
}
