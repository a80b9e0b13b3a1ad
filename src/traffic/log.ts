import type { Sql } from "postgres";
import { recordOf } from "../audit/row.ts";
import { reconnecting } from "../db/database.ts";
import type { Filter } from "./filter.ts";
import { listRecords, matching } from "./queries.ts";
import type { Traffic } from "./source.ts";

/** The audit log as traffic. Disposing of it leaves the database open. */
export function loggedTraffic(sql: Sql, filter: Filter): Traffic {
  const match = matching(sql, filter);
  return {
    sql,
    async *pages(detail) {
      for await (const page of listRecords(sql, filter, detail)) {
        for (const record of page) record.headers ??= [];
        yield page;
      }
    },
    count: async () =>
      (await reconnecting(() => sql`select count(*)::float8 from crabtrap.records where ${match}`))[0].count,
    agents: async () =>
      (await reconnecting(() => sql`select distinct agent from crabtrap.records where ${match} order by agent`)).map((
        row,
      ) => recordOf(row).agent),
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}
