import type { Sql } from "postgres";
import { reconnecting } from "../db/database.ts";
import { wholeId } from "../short_id.ts";

/** The whole id of the record whose id is `given` or ends so. */
export function wholeRecordId(sql: Sql, given: string): Promise<string | undefined> {
  return wholeId(
    given,
    (pattern) => reconnecting(() => sql`select id from crabtrap.records where id::text like ${pattern} limit 2`),
  );
}
