import type { Row, Sql } from "postgres";
import { recordOf } from "../audit/row.ts";
import { reconnecting } from "../db/database.ts";
import { lazily } from "../lazily.ts";
import type { Filter } from "./filter.ts";
import { matching, resolved } from "./matching.ts";
import { listRecords } from "./queries.ts";
import type { Traffic } from "./source.ts";

/** The audit log as traffic. Disposing of it leaves the database open. */
export function loggedTraffic(sql: Sql, filter: Filter): Traffic {
  // Looked up once, so that `last` stays the same job.
  const chosen = lazily(() => resolved(sql, filter));
  const select = async (columns: string, order: string = ""): Promise<Row[]> => {
    const match = matching(sql, await chosen());
    return await reconnecting(() =>
      sql`select ${sql.unsafe(columns)} from crabtrap.records where ${match} ${sql.unsafe(order)}`
    );
  };
  return {
    sql,
    async *pages(detail) {
      for await (const page of listRecords(sql, await chosen(), detail)) {
        for (const record of page) record.headers ??= [];
        yield page;
      }
    },
    count: async () => (await select("count(*)::float8"))[0].count,
    agents: async () => (await select("distinct agent", "order by agent")).map((row) => recordOf(row).agent),
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}
