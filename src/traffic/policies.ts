/** The policies that were in force, as the database keeps them. */
import type { Sql } from "postgres";
import { reconnecting } from "../db/database.ts";
import { type Policy, restorePolicy } from "../policy/policy.ts";

/** The agent's policy with this hash; without one, the last that came into force. */
export async function keptPolicy(sql: Sql, agent: string, hash?: string): Promise<Policy | undefined> {
  const [row] = await reconnecting(() =>
    sql`
      select hash, sources from crabtrap.policies where agent = ${agent} ${hash ? sql`and hash = ${hash}` : sql``}
      order by in_force_at desc limit 1`
  );
  // A later release may hash the same text otherwise, and the records have the hash of their day.
  return row && { ...restorePolicy(JSON.parse(row.sources)), hash: row.hash };
}
