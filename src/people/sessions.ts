/** The browsers of named people. They are in the database, so every proxy on it knows them. */
import type { Sql } from "postgres";
import { reconnecting } from "../db/database.ts";
import { tokenHash } from "../policy/tokens.ts";
import type { Person } from "./roles.ts";

export const SESSION_SECONDS = 12 * 3600;

/** Given the user's `token`, the session ends when that is revoked. */
export async function beginSession(sql: Sql, session: string, person: Person, token?: string): Promise<void> {
  await reconnecting(() => sql`delete from crabtrap.sessions where expires_at <= now()`);
  const row = { hash: tokenHash(session), person: JSON.stringify(person), token: token ? tokenHash(token) : null };
  await reconnecting(() =>
    sql`
      insert into crabtrap.sessions (hash, person, token_hash, expires_at)
      values (${row.hash}, ${row.person}, ${row.token}, now() + ${SESSION_SECONDS}::int * interval '1 second')
      on conflict do nothing`
  );
}

export async function personOfSession(sql: Sql, session: string): Promise<Person | undefined> {
  const [row] = await reconnecting(() =>
    sql`select person from crabtrap.sessions where hash = ${tokenHash(session)} and expires_at > now()`
  );
  return row && JSON.parse(row.person);
}

export async function endSession(sql: Sql, session: string): Promise<void> {
  await reconnecting(() => sql`delete from crabtrap.sessions where hash = ${tokenHash(session)}`);
}
