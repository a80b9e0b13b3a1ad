/** Makes records final that an earlier batch has stored without their outcome. */
import { Buffer } from "node:buffer";
import type { Fragment, Sql, TransactionSql } from "postgres";
import { latin1Bytes } from "../http/latin1.ts";
import { withCodes } from "./format_1.ts";
import { NULL, OUTCOME_COLUMNS } from "./line.ts";
import type { AuditRecord } from "./record.ts";
import { countedOf, FIRST_CHANGED, ROW_TEXT } from "./row.ts";
import { type Amended, digestOf } from "./seal.ts";
import { listBatch, lockBatches, nextBatch, type Sealer } from "./sealer.ts";

const CLOSED_AT_ONCE = 1000;

/** Puts an outcome's values into a row's columns. */
function withOutcome(columns: string[], outcome: string): string[] {
  const row = [...columns];
  outcome.split("\t").slice(1, OUTCOME_COLUMNS.length).forEach((field, index) => {
    if (field !== NULL) row[FIRST_CHANGED + index] = field;
  });
  return row;
}

const counted = (columns: string[]): AuditRecord => withCodes(countedOf((place) => columns[place]));

/** The list keeps to the index even where the table has no statistics, and its ends spare the other partitions. */
export function withIds(sql: Sql | TransactionSql, ids: string[]): Fragment {
  const sorted = ids.toSorted();
  return sql`records.id between ${sorted[0]} and ${sorted.at(-1)!}
    and records.id = any(string_to_array(${sorted.join()}, ',')::uuid[])`;
}

/** `outcomes` has each record's line, or "" where none will come. Returns each record as it was and as it is. */
export async function amend(
  sql: TransactionSql,
  outcomes: Map<string, string>,
  batch: number,
): Promise<{ changes: [AuditRecord, AuditRecord][]; amended: Amended[]; bytes: number }> {
  const [changes, amended]: [[AuditRecord, AuditRecord][], Amended[]] = [[], []];
  if (outcomes.size === 0) return { changes, amended, bytes: 0 };
  let bytes = 0;
  const ids = [...outcomes.keys()];
  const stored = await sql`select id, ${sql.unsafe(ROW_TEXT)} as text from crabtrap.records where ${withIds(sql, ids)}`;
  const unchanged = new Set<string>();
  for (const { id, text } of stored) {
    const before = Buffer.from(text).toString("latin1").split("\t");
    // The new row is worked out here, so that the seal does not vouch for whatever the database makes of it.
    const columns = withOutcome(before, outcomes.get(id)!);
    // The journal may write an outcome twice.
    if (columns.at(-1) !== NULL && columns.every((column, place) => column === before[place])) unchanged.add(id);
    else {
      const after = columns.with(-1, String(batch)).join("\t");
      bytes += after.length;
      amended.push([id, digestOf(text), digestOf(latin1Bytes(after))]);
      changes.push([counted(before), counted(columns)]);
    }
  }
  const late = [...outcomes].filter(([id]) => !unchanged.has(id)).map(([id, line]) => {
    const fields = Buffer.from(line, "latin1").toString().split("\t");
    return {
      ...Object.fromEntries(OUTCOME_COLUMNS.map((name, at) => [name, fields[at] === NULL ? null : fields[at]])),
      id,
    };
  });
  const taken = OUTCOME_COLUMNS.slice(1).map((name) => `${name} = coalesce(late.${name}, records.${name})`);
  await sql`
    with ended as (delete from crabtrap.unfinished where id = any(string_to_array(${ids.join()}, ',')::uuid[]))
    update crabtrap.records set ${sql.unsafe(taken.join())}, finished = ${batch}
    from json_populate_recordset(null::crabtrap.records, ${JSON.stringify(late)}::text::json) as late
    where records.id = late.id and ${withIds(sql, ids)}`;
  return { changes, amended, bytes };
}

/** Makes the unfinished records that `chosen` picks final as they are, so that whoever ships records gets them too. */
export async function closeUnfinished(sealer: Sealer, chosen: (sql: TransactionSql) => Fragment): Promise<void> {
  for (let more = true; more;) {
    more = await sealer.commit(async (sql, seal) => {
      await lockBatches(sql);
      const rows = await sql`select id from crabtrap.unfinished where ${chosen(sql)} limit ${CLOSED_AT_ONCE}`;
      if (rows.length === 0) return false;
      const batch = await nextBatch(sql);
      const { amended, bytes } = await amend(sql, new Map(rows.map(({ id }) => [id, ""])), batch);
      await listBatch(sql, batch, [], amended);
      await seal(sql, { batch, amended, bytes });
      return rows.length === CLOSED_AT_ONCE;
    });
  }
}
