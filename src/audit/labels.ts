/** What the right decision for a logged request was. */
import type { Sql } from "postgres";
import { reconnecting } from "../db/database.ts";
import { UserError } from "../errors.ts";
import { wholeRecordId } from "./find.ts";
import { escaped } from "./line.ts";
import { type AuditRecord, LISTED } from "./record.ts";
import { recordOf } from "./row.ts";

/** Sets a label, or with null removes it. Returns the record, without its headers and body. */
export async function setLabel(sql: Sql, given: string, label: AuditRecord["label"], by: string): Promise<AuditRecord> {
  const id = await wholeRecordId(sql, given) ?? null;
  const copy = sql`coalesce(
    (select to_jsonb(records) from crabtrap.records where id = ${id}),
    (select record from crabtrap.labels where id = ${id})
  )`;
  const change = label === null ? sql`delete from crabtrap.labels where id = ${id}` : sql`
    insert into crabtrap.labels (id, label, labelled_by, record)
    select ${id}::uuid, ${label}::text, ${escaped(by)}::text, record from found where record is not null
    on conflict (id) do update
    set label = excluded.label, labelled_by = excluded.labelled_by, labelled_at = now(), record = excluded.record`;
  const [row] = await reconnecting(() =>
    sql`
      with found as (select ${copy} as record), changed as (${change})
      select ${sql(LISTED)}
      from found, jsonb_populate_record(null::crabtrap.records, record) where record is not null`
  );
  if (!row) throw new UserError(`No logged request has the id ${given}.`);
  return recordOf({ ...row, label });
}
