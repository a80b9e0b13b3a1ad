/** Reads records in pages, by key: no query holds the database or much memory, however long the log is. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Fragment, Row, Sql } from "postgres";
import { firstIdAt } from "../audit/id.ts";
import { escaped } from "../audit/line.ts";
import type { AuditRecord } from "../audit/record.ts";
import { COLUMNS, type Detail, recordOf } from "../audit/row.ts";
import { reconnecting } from "../db/database.ts";
import type { Filter } from "./filter.ts";

const PAGE_ROWS = 1000;
const SEARCH_ROWS = 100_000;
const POLL_MS = 250;

/** The matching records, oldest first. With a limit, the last so many. */
export function listRecords(sql: Sql, filter: Filter, detail: Detail): AsyncGenerator<AuditRecord[]> {
  return lastPages(sql, matching(sql, filter), detail, filter.limit);
}

/** One page of summaries, newest first, from below the id `before`. A long search ends its page early. */
export async function newestRecords(
  sql: Sql,
  filter: Filter,
  limit: number,
  before?: string,
  searchRows = SEARCH_ROWS,
): Promise<{ records: AuditRecord[]; next: string | null }> {
  const candidates = sql`
    from crabtrap.records where ${indexed(sql, filter)} ${before ? sql`and id < ${before}` : sql``} order by id desc`;
  const found = (await inKeyOrder(
    sql,
    sql`
    select ${sql.unsafe(COLUMNS.summary)} from (select * ${candidates} limit ${searchRows}) as records
    where ${compared(sql, filter)} order by id desc limit ${limit + 1}`,
  )).map(recordOf);
  if (found.length > limit) return { records: found.slice(0, limit), next: found[limit - 1].id };
  const [last] = await inKeyOrder(sql, sql`select id ${candidates} offset ${searchRows - 1} limit 1`);
  // Records that arrived between the two queries move the end up, and what is below it belongs to the next page.
  return { records: found.filter(({ id }) => !last || id >= last.id), next: last?.id ?? null };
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

export function matching(sql: Sql, filter: Filter): Fragment {
  return sql`${indexed(sql, filter)} and ${compared(sql, filter)}`;
}

const allOf = (sql: Sql, conditions: (Fragment | "" | false | undefined)[]): Fragment =>
  conditions.reduce<Fragment>((all, condition) => condition ? sql`${all} and ${condition}` : all, sql`true`);

/** The part of a filter that an index answers. */
function indexed(sql: Sql, { since, until, agent, decision }: Filter): Fragment {
  return allOf(sql, [
    since && sql`id >= ${firstIdAt(since)}`,
    until && sql`id < ${firstIdAt(until)}`,
    agent && whileActive(sql, escaped(agent)),
    decision && decision !== "allow" && sql`decision <> 'allow'`,
  ]);
}

/** The part of a filter for which rows are read. */
function compared(sql: Sql, { agent, agents, decision, method, url }: Filter): Fragment {
  return allOf(sql, [
    agent && sql`agent = ${escaped(agent)}`,
    agents && sql`agent in ${sql(agents.map(escaped))}`,
    decision && sql`decision = ${decision}`,
    method && sql`method = ${escaped(method)}`,
    url && sql`strpos(lower(url collate "C"), lower(${escaped(url)}::text collate "C")) > 0`,
  ]);
}

/** From an agent's first hour to its last. Labelled records outlive their tallies, so they count too. */
function whileActive(sql: Sql, agent: string): Fragment {
  const hours = sql`from crabtrap.tallies where span = 3600000 and agent = ${agent}`;
  const labelled = sql`select id from crabtrap.labels where record->>'agent' = ${agent} order by id`;
  const idAt = (time: Fragment) => sql`(select rpad(lpad(to_hex(${time}), 12, '0'), 32, '0')::uuid ${hours})`;
  return sql`id between least(${idAt(sql`min(start)`)}, (${labelled} limit 1))
    and greatest(${idAt(sql`max(start) + 3600000`)}, (${labelled} desc limit 1))`;
}

/**
 * With stale statistics the planner would sort all further rows again for every page. With many partitions it would
 * spend longer on compiling the query than on running it.
 */
function inKeyOrder(sql: Sql, query: Fragment): Promise<Row[]> {
  return reconnecting(() =>
    sql.begin(async (sql) => {
      await sql`select set_config('enable_sort', 'off', true), set_config('jit', 'off', true)`;
      return await sql`${query}`;
    })
  );
}

/** It fixes both ends first, so that a list ends even while records pour in. */
async function* lastPages(sql: Sql, match: Fragment, detail: Detail, limit?: number): AsyncGenerator<AuditRecord[]> {
  const newest = sql`select id from crabtrap.records where ${match} order by id desc`;
  const [{ first, last }] = await inKeyOrder(
    sql,
    sql`select (${newest} limit 1) as last, ${
      limit ? sql`(${newest} offset ${limit - 1} limit 1)` : sql`null`
    } as first`,
  );
  if (!last) return;
  yield* pages(sql, sql`${match} and id <= ${last} ${first ? sql`and id >= ${first}` : sql``}`, detail, limit);
}

async function* pages(sql: Sql, match: Fragment, detail: Detail, limit = Infinity): AsyncGenerator<AuditRecord[]> {
  let after = firstIdAt(new Date(0));
  while (limit > 0) {
    const size = Math.min(limit, PAGE_ROWS);
    const rows = await inKeyOrder(
      sql,
      sql`
      select ${sql.unsafe(COLUMNS[detail])} from crabtrap.records
      where ${match} and id > ${after} order by id limit ${size}`,
    );
    if (rows.length > 0) yield rows.map(recordOf);
    if (rows.length < size) return;
    after = rows[size - 1].id;
    limit -= size;
  }
}
