/** Keeps the first and last id of each job's records, which narrows a search for them. */
import type { TransactionSql } from "postgres";
import { escaped } from "./line.ts";
import type { AuditRecord } from "./record.ts";

export async function extendJobSpans(sql: TransactionSql, records: AuditRecord[]): Promise<void> {
  const spans = new Map<string, { job: string; agent: string; first_id: string; last_id: string }>();
  for (const { id, job, agent } of records) {
    if (job === undefined) continue;
    const span = spans.get(job);
    if (!span) spans.set(job, { job: escaped(job), agent: escaped(agent), first_id: id, last_id: id });
    else if (id < span.first_id) span.first_id = id;
    else if (id > span.last_id) span.last_id = id;
  }
  if (spans.size === 0) return;
  await sql`
    insert into crabtrap.job_spans as known
    select * from json_populate_recordset(null::crabtrap.job_spans, ${JSON.stringify([...spans.values()])}::text::json)
    on conflict (job) do update
    set first_id = least(known.first_id, excluded.first_id), last_id = greatest(known.last_id, excluded.last_id)`;
}
