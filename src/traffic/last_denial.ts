import type { Sql } from "postgres";
import type { AuditRecord } from "../audit/record.ts";
import { reconnecting } from "../db/database.ts";
import { wholeId } from "../short_id.ts";
import { getRecord } from "./queries.ts";

/** The latest that is not quiet. `decision <> 'allow'` lets the query use the index of denials. */
export async function lastDenial(sql: Sql): Promise<AuditRecord | undefined> {
  const [last] = await sql`
    select id from crabtrap.records
    where decision <> 'allow' and decision = 'deny' and quiet is not true order by id desc limit 1`;
  return last && await getRecord(sql, last.id);
}

/** As `getRecord`. The end of an id is looked for in the index of denials, which spares a scan of the whole log. */
export async function getDenial(sql: Sql, given: string): Promise<AuditRecord | undefined> {
  const endingIn = (pattern: string) =>
    reconnecting(() =>
      sql`select id from crabtrap.records where decision <> 'allow' and id::text like ${pattern} limit 2`
    );
  const id = await wholeId(given, endingIn);
  return id ? await getRecord(sql, id) : undefined;
}
