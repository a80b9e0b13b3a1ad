/** The browsers of named people. They are in the database, so every proxy on it knows them. */
import type { Sql } from "postgres";
import { reconnecting } from "../db/database.ts";
import { UserError } from "../errors.ts";
import { tokenHash } from "../policy/tokens.ts";
import { recordChange } from "./changes.ts";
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

export interface Session extends Person {
  expires_at: string;
}

/** One for each browser, oldest first. */
export async function listSessions(sql: Sql): Promise<Session[]> {
  const rows = await reconnecting(() =>
    sql`select person, expires_at from crabtrap.sessions where expires_at > now() order by expires_at`
  );
  return rows.map(({ person, expires_at }) => ({ ...JSON.parse(person), expires_at: expires_at.toISOString() }));
}

/** Logs out all of a person's browsers, and returns how many. The name may lack its `sso:` and id, and be in any case. */
export async function endSessionsOf(sql: Sql, name: string, by: string): Promise<number> {
  const names = [name, `sso:${name}`].map((text) => text.toLowerCase());
  const isMeant = (other: string): boolean => names.some((one) => other === one || other.startsWith(`${one} (`));
  return await sql.begin(async (sql) => {
    const rows = await sql`select hash, person from crabtrap.sessions where expires_at > now()`;
    const hashes = rows.filter(({ person }) => isMeant(JSON.parse(person).name.toLowerCase())).map(({ hash }) => hash);
    if (hashes.length === 0) throw new UserError(`Nobody is logged in as ${name}. See crabtrap user logins.`);
    await sql`delete from crabtrap.sessions where hash in ${sql(hashes)}`;
    await recordChange(sql, by, "end login", name);
    return hashes.length;
  });
}
