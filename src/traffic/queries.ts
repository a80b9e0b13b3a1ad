/** Reads records in pages, by key: no query holds the database or much memory, however long the log is. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Fragment, Row, Sql } from "postgres";
import { withIds } from "../audit/amend.ts";
import { wholeRecordId } from "../audit/find.ts";
import { firstIdAt } from "../audit/id.ts";
import type { AuditRecord } from "../audit/record.ts";
import { COLUMNS, type Detail, recordOf } from "../audit/row.ts";
import { amendedIn, sealsAfter } from "../audit/seal.ts";
import { reconnecting } from "../db/database.ts";
import type { Filter } from "./filter.ts";
import { compared, indexed, matching, resolved } from "./matching.ts";
import { sifted } from "./search.ts";

const PAGE_ROWS = 1000;
/** A page ends with the record that passes this, since one that a person may approve has its whole body. */
const PAGE_BYTES = 16 * 1024 * 1024;
const SEARCH_ROWS = 100_000;
const POLL_MS = 250;

/** The matching records, oldest first. With a limit, the last so many. */
export async function* listRecords(sql: Sql, filter: Filter, detail: Detail): AsyncGenerator<AuditRecord[]> {
  yield* lastPages(sql, matching(sql, await resolved(sql, filter)), detail, filter.limit);
}

/** One page of summaries, newest first, from below the id `before`. A long search ends its page early. */
export async function newestRecords(
  sql: Sql,
  filter: Filter,
  limit: number,
  before?: string,
  searchRows = SEARCH_ROWS,
): Promise<{ records: AuditRecord[]; next: string | null }> {
  filter = await resolved(sql, filter);
  const candidates = sql`
    from crabtrap.records where ${indexed(sql, filter)} ${before ? sql`and id < ${before}` : sql``} order by id desc`;
  const found = (await inKeyOrder(
    sql,
    sql`
    select ${sql.unsafe(COLUMNS.searched)} from (select * ${candidates} limit ${searchRows}) as records
    where ${compared(sql, filter)} order by id desc limit ${limit + 1}`,
  )).map(recordOf);
  if (found.length > limit) return { records: sifted(found.slice(0, limit), filter), next: found[limit - 1].id };
  const [last] = await inKeyOrder(sql, sql`select id ${candidates} offset ${searchRows - 1} limit 1`);
  // Records that arrived between the two queries move the end up, and what is below it belongs to the next page.
  return { records: sifted(found.filter(({ id }) => !last || id >= last.id), filter), next: last?.id ?? null };
}

/** `given` is its id, or the end of that. */
export async function getRecord(sql: Sql, given: string): Promise<AuditRecord | undefined> {
  const id = await wholeRecordId(sql, given);
  if (!id) return undefined;
  const [row] = await reconnecting(() =>
    sql`select ${sql.unsafe(COLUMNS.full)} from crabtrap.records where id = ${id}`
  );
  return row && recordOf(row);
}

/**
 * Lists, then yields records in the order in which they are loaded, since an old one can arrive late.
 * It calls `load` before each look, and yields an empty page whenever nothing is new.
 * With `again`, a record whose outcome comes later is yielded once more, with that.
 */
export async function* followRecords(
  sql: Sql,
  filter: Filter,
  detail: Detail,
  load: () => Promise<void>,
  again: boolean = false,
): AsyncGenerator<AuditRecord[]> {
  filter = await resolved(sql, filter);
  const match = matching(sql, filter);
  let [{ position, sealed }] = await reconnecting(() =>
    sql`
      select (select coalesce(max(position), 0) from crabtrap.batches) as position,
        (select coalesce(max(position), 0)::float8 from crabtrap.seals) as sealed`
  );
  async function* found(chosen: Fragment): AsyncGenerator<AuditRecord[]> {
    if (detail !== "summary") return yield* pages(sql, sql`${match} and ${chosen}`, detail);
    for await (const page of pages(sql, sql`${match} and ${chosen}`, "searched")) yield sifted(page, filter);
  }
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
      yield* found(sql`id between ${first_id} and ${last_id} and batch = ${batch}`);
      position = next.position;
    }
    const seals = again ? await reconnecting(() => sealsAfter(sql, sealed)) : [];
    const late = seals.flatMap(amendedIn).map(([id]) => id);
    const shown = sql`batch not in (select batch from crabtrap.batches where position > ${position})`;
    if (late.length > 0) yield* found(sql`${withIds(sql, late)} and ${shown}`);
    sealed = seals.at(-1)?.position ?? sealed;
    if (position !== start || seals.length > 0) continue;
    yield [];
    await sleep(POLL_MS);
  }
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

export async function* pages(
  sql: Sql,
  match: Fragment,
  detail: Detail,
  limit = Infinity,
): AsyncGenerator<AuditRecord[]> {
  let after = firstIdAt(new Date(0));
  while (limit > 0) {
    const size = Math.min(limit, PAGE_ROWS);
    const rows = await inKeyOrder(
      sql,
      sql`
      select ${sql.unsafe(COLUMNS[detail])}, nullif(through >= ${PAGE_BYTES}, false) as cut from (
        select *, sum(bytes) over (order by id rows unbounded preceding) as through from (
          select *, coalesce(octet_length(body), 0) + octet_length(details) + octet_length(url) as bytes
          from crabtrap.records where ${match} and id > ${after} order by id limit ${size}
        ) as next
      ) as records where through - bytes < ${PAGE_BYTES} order by id`,
    );
    const last = rows.at(-1);
    if (!last) return;
    const more = last.cut || rows.length === size;
    delete last.cut;
    yield rows.map(recordOf);
    if (!more) return;
    after = last.id;
    limit -= rows.length;
  }
}
