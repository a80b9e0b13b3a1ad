import type { Sql } from "postgres";
import type { AuditRecord } from "../audit/record.ts";
import { getRecord } from "./queries.ts";

/** The latest that is not quiet. `decision <> 'allow'` lets the query use the index of denials. */
export async function lastDenial(sql: Sql): Promise<AuditRecord | undefined> {
  const [last] = await sql`
    select id from crabtrap.records
    where decision <> 'allow' and decision = 'deny' and quiet is not true order by id desc limit 1`;
  return last && await getRecord(sql, last.id);
}
