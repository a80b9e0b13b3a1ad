/** Every change that a person makes, with their name. */
import type { Sql, TransactionSql } from "postgres";
import { reconnecting } from "../db/database.ts";

export interface LoggedChange {
  time: string;
  by: string;
  action: string;
  subject: string;
  agent?: string;
}

export async function recordChange(
  sql: Sql | TransactionSql,
  by: string,
  action: string,
  subject: string,
  agent?: string,
): Promise<void> {
  await sql`insert into crabtrap.changes (change) values (${JSON.stringify({ by, action, subject, agent })})`;
}

/** The last so many, newest first. */
export async function listChanges(sql: Sql, limit: number): Promise<LoggedChange[]> {
  const rows = await reconnecting(() => sql`select time, change from crabtrap.changes order by id desc limit ${limit}`);
  return rows.map(({ time, change }) => ({ time: time.toISOString(), ...JSON.parse(change) }));
}
