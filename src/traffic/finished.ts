/**
 * Reads records in the order in which they became final, for whoever ships them. A cursor is the batch that made a
 * record final, then its id. Batches are ordered by their seals.
 */
import type { Fragment, Sql } from "postgres";
import { withIds } from "../audit/amend.ts";
import { firstIdAt } from "../audit/id.ts";
import type { AuditRecord } from "../audit/record.ts";
import { COLUMNS, type Detail, recordOf } from "../audit/row.ts";
import { amendedIn, openedIn, type Seal, sealsAfter } from "../audit/seal.ts";
import { reconnecting } from "../db/database.ts";
import { UserError } from "../errors.ts";
import type { Filter } from "./filter.ts";
import { matching, resolved } from "./matching.ts";
import { pages } from "./queries.ts";

const CURSOR = /^(?:0|(\d{1,15})_([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}))$/;
const LAST_ID = "ffffffff-ffff-ffff-ffff-ffffffffffff";

export interface FinishedPage {
  records: AuditRecord[];
  /** The seals that it came from. */
  seals: Seal[];
  /** Where to go on from. It moves even where the filter lets nothing through. */
  cursor: string;
}

/** The pages after a cursor, up to the last record that is final now. "0" is the start of the log. */
export async function* finishedAfter(
  sql: Sql,
  cursor: string,
  filter: Filter,
  detail: Detail,
): AsyncGenerator<FinishedPage> {
  const [valid, digits = "0", afterId = firstIdAt(new Date(0))] = cursor.match(CURSOR) ?? [];
  if (!valid) {
    throw new UserError(`${JSON.stringify(cursor)} is not the cursor of a record, nor 0 for the start of the log.`);
  }
  const batch = Number(digits);
  const match = matching(sql, await resolved(sql, filter));
  if (batch === 0) {
    const unsealed = sql`id > ${afterId} and id <= (select unsealed_until from crabtrap.identity) and finished is null
      and not exists (select from crabtrap.unfinished where unfinished.id = records.id)`;
    for await (const page of pages(sql, sql`${match} and ${unsealed}`, detail)) {
      for (const record of page) record.cursor = `0_${record.id}`;
      yield { records: page, seals: [], cursor: page.at(-1)!.cursor! };
    }
  }
  let { position, end } = await startOf(sql, batch, afterId);
  while (position < end) {
    const seals = await reconnecting(() => sealsAfter(sql, position));
    if (seals.length === 0) return;
    const records = await finishedIn(sql, seals, sql`${match} and (finished <> ${batch} or id > ${afterId})`, detail);
    position = seals.at(-1)!.position;
    yield { records, seals: seals.filter((seal) => seal.batch !== batch), cursor: `${seals.at(-1)!.batch}_${LAST_ID}` };
  }
}

/** The position after which to read, and the last that there is. */
async function startOf(sql: Sql, batch: number, id: string): Promise<{ position: number; end: number }> {
  const [{ position, named, end, later, dropped }] = await reconnecting(() =>
    sql`
      select position::float8, position(uuid_send(${id}::uuid) in opened || amended) > 0 as named,
        (select coalesce(max(position), 0)::float8 from crabtrap.seals) as end,
        (select position::float8 from crabtrap.seals where batch > ${batch} order by batch limit 1) as later,
        exists (select from crabtrap.seals where dropped_before is not null) as dropped
      from (select) as one left join crabtrap.seals on batch = ${batch}`
  );
  if (batch === 0) return { position: 0, end };
  if (position !== null && (named || id === LAST_ID)) {
    return { position: id === LAST_ID ? position : position - 1, end };
  }
  // Retention has deleted its seal.
  if (position === null && later !== null && dropped) return { position: later - 1, end };
  throw new UserError("The cursor is not of this log, or the log has been set back to before it.");
}

async function finishedIn(sql: Sql, seals: Seal[], match: Fragment, detail: Detail): Promise<AuditRecord[]> {
  const ids = seals.flatMap((seal) => [...openedIn(seal), ...amendedIn(seal)]).map(([id]) => id);
  if (ids.length === 0) return [];
  const batches = sql`string_to_array(${seals.map(({ batch }) => batch).join()}, ',')::bigint[]`;
  const rows = await reconnecting(() =>
    sql`
      select ${sql.unsafe(COLUMNS[detail])} from crabtrap.records
      where ${withIds(sql, ids)} and finished = any(${batches}) and ${match}
      order by array_position(${batches}, finished), id`
  );
  return rows.map(recordOf);
}
