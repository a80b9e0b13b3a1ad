import type { Sql } from "postgres";
import { setLabel } from "../audit/labels.ts";
import type { AuditRecord } from "../audit/record.ts";
import { reconnecting } from "../db/database.ts";
import { recordChange } from "./changes.ts";

/** `setLabel`, logged as a person's change. */
export async function labelAs(sql: Sql, id: string, label: AuditRecord["label"], by: string): Promise<AuditRecord> {
  const record = await setLabel(sql, id, label, by);
  await reconnecting(() => recordChange(sql, by, label ? `label ${label}` : "remove label", record.id, record.agent));
  return record;
}
