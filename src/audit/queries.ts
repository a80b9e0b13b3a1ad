/** Reads records in pages, by key: no query holds the database or much memory, however long the log is. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Fragment, Sql } from "postgres";
import { reconnecting } from "../db/database.ts";
import type { Filter } from "./filter.ts";
import { firstIdAt } from "./id.ts";
import { escaped, recordOf } from "./line.ts";
import type { AuditRecord } from "./record.ts";

const SUMMARY = `id, time, agent, method, url, decision, decided_by, reason, rule, status, duration_ms,
  (select label from crabtrap.labels where labels.id = records.id) as label`;
const NO_BODY = `${SUMMARY}, bytes_sent::float8, bytes_received::float8, error, judge, answer, leaks, details`;
/** What counting reads of a row. Only a body that may name an operation is fetched. */
export const COUNTED_COLUMNS = `id, time, agent, method, url, decision, decided_by, reason, rule, status, duration_ms,
  error, judge, answer, case when body like '%jsonrpc%' or body like '%query%' then body end as body`;
const COLUMNS = {
  counted: COUNTED_COLUMNS,
  summary: SUMMARY,
  // A replay must not take a body that was left out for an empty one.
  "no body": `${NO_BODY}, case when body is not null then true else body_partial end as body_partial`,
  full: `${NO_BODY}, body, body_partial`,
};

/** How much of each record is read. A summary has no headers and no body. */
export type Detail = keyof typeof COLUMNS;

const PAGE_ROWS = 1000;
const POLL_MS = 250;

/** The matching records, oldest first. With a limit, the last so many. */
export function listRecords(sql: Sql, filter: Filter, detail: Detail): AsyncGenerator<AuditRecord[]> {
  return lastPages(sql, matching(sql, filter), detail, filter.limit);
}

/** One page of summaries, newest first, from below the id `before`. */
export async function newestRecords(sql: Sql, filter: Filter, limit: number, before?: string): Promise<AuditRecord[]> {
  const match = sql`${matching(sql, filter)} ${before ? sql`and id < ${before}` : sql``}`;
  return (await reconnecting(() =>
    sql`select ${sql.unsafe(SUMMARY)} from crabtrap.records where ${match} order by id desc limit ${limit}`
  )).map(recordOf);
}

export async function getRecord(sql: Sql, id: string): Promise<AuditRecord | undefined> {
  const [row] = await reconnecting(() =>
    sql`select ${sql.unsafe(COLUMNS.full)} from crabtrap.records where id = ${id}`
  );
  return row && recordOf(row);
}

/**
 * Lists, then yields records in the order in which they are loaded, since an old one can arrive late.
 * It calls `load` before each look, and yields an empty page whenever nothing is new.
 */
export async function* followRecords(
  sql: Sql,
  filter: Filter,
  detail: Detail,
  load: () => Promise<void>,
): AsyncGenerator<AuditRecord[]> {
  const match = matching(sql, filter);
  let [{ position }] = await reconnecting(() =>
    sql`select coalesce(max(position), 0) as position from crabtrap.batches`
  );
  const earlier = sql`${match} and batch not in (select batch from crabtrap.batches where position > ${position})`;
  if (filter.limit === 0) yield [];
  else yield* lastPages(sql, earlier, detail, filter.limit);
  while (true) {
    await load();
    // A batch is held back for a moment while a request in it runs, so that most records show with their status.
    const batches = await reconnecting(() =>
      sql`
        select *, loaded_at > now() - interval '2 seconds' and exists (
          select from crabtrap.records
          where id between first_id and last_id and records.batch = batches.batch and duration_ms is null
        ) as running
        from crabtrap.batches where position > ${position} order by position limit 100`
    );
    const start = position;
    for (const { batch, first_id, last_id, running, ...next } of batches) {
      if (running) break;
      yield* pages(sql, sql`${match} and id between ${first_id} and ${last_id} and batch = ${batch}`, detail);
      position = next.position;
    }
    if (position !== start) continue;
    yield [];
    await sleep(POLL_MS);
  }
}

export function matching(sql: Sql, { since, until, agent, agents, decision, method, url }: Filter): Fragment {
  return [
    since && sql`id >= ${firstIdAt(since)}`,
    until && sql`id < ${firstIdAt(until)}`,
    agent && sql`agent = ${escaped(agent)}`,
    agents && sql`agent in ${sql(agents.map(escaped))}`,
    decision && sql`decision = ${decision}`,
    method && sql`method = ${escaped(method)}`,
    url && sql`strpos(lower(url collate "C"), lower(${escaped(url)}::text collate "C")) > 0`,
  ].reduce<Fragment>((all, condition) => condition ? sql`${all} and ${condition}` : all, sql`true`);
}

/** It fixes both ends first, so that a list ends even while records pour in. */
async function* lastPages(sql: Sql, match: Fragment, detail: Detail, limit?: number): AsyncGenerator<AuditRecord[]> {
  const newest = sql`select id from crabtrap.records where ${match} order by id desc`;
  const [{ first, last }] = await reconnecting(() =>
    sql`select (${newest} limit 1) as last, ${
      limit ? sql`(${newest} offset ${limit - 1} limit 1)` : sql`null`
    } as first`
  );
  if (!last) return;
  yield* pages(sql, sql`${match} and id <= ${last} ${first ? sql`and id >= ${first}` : sql``}`, detail, limit);
}

async function* pages(sql: Sql, match: Fragment, detail: Detail, limit = Infinity): AsyncGenerator<AuditRecord[]> {
  let after = firstIdAt(new Date(0));
  while (limit > 0) {
    const size = Math.min(limit, PAGE_ROWS);
    const rows = await reconnecting(() =>
      sql.begin(async (sql) => {
        // With stale statistics the planner would sort all later rows again for every page.
        await sql`set local enable_sort = off`;
        return await sql`
          select ${sql.unsafe(COLUMNS[detail])} from crabtrap.records
          where ${match} and id > ${after} order by id limit ${size}`;
      })
    );
    if (rows.length > 0) yield rows.map(recordOf);
    if (rows.length < size) return;
    after = rows[size - 1].id;
    limit -= size;
  }
}
