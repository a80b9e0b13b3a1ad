/** Named users. Each has one token, of which only the hash is kept. */
import type { Sql, TransactionSql } from "postgres";
import { reconnecting } from "../db/database.ts";
import { UserError } from "../errors.ts";
import { newToken, tokenHash } from "../policy/tokens.ts";
import { recordChange } from "./changes.ts";
import { OWNER, type Person } from "./roles.ts";

/** No colon, so that nobody can pass for a person who came by single sign-on. */
const NAME = /^[\p{L}\p{N}._@+-]{1,100}$/u;

/** Returns the user's token. */
export async function addUser(sql: Sql, person: Person, by: string): Promise<string> {
  const { name, role, agents } = person;
  if (!NAME.test(name)) throw new UserError("A user's name is up to 100 letters, digits and . _ @ + -");
  if (name === OWNER.name) throw new UserError(`The name ${name} is kept for the admin token.`);
  return await sql.begin(async (sql) => {
    await recordChange(sql, by, "add user", `${name} as ${role}${agents ? ` of ${agents.join(", ")}` : ""}`);
    return await insert(sql, person);
  });
}

export async function removeUser(sql: Sql, name: string, by: string): Promise<void> {
  await sql.begin(async (sql) => {
    await remove(sql, name);
    await recordChange(sql, by, "remove user", name);
  });
}

/** Revokes the user's token, and returns a new one. */
export async function replaceToken(sql: Sql, name: string, by: string): Promise<string> {
  return await sql.begin(async (sql) => {
    await recordChange(sql, by, "replace token", name);
    return await insert(sql, await remove(sql, name));
  });
}

export async function listUsers(sql: Sql): Promise<Person[]> {
  const rows = await reconnecting(() => sql`select person from crabtrap.users order by name`);
  return rows.map(({ person }) => JSON.parse(person));
}

export async function userByToken(sql: Sql, token: string): Promise<Person | undefined> {
  const [row] = await reconnecting(() => sql`select person from crabtrap.users where token_hash = ${tokenHash(token)}`);
  return row && JSON.parse(row.person);
}

async function insert(sql: TransactionSql, person: Person): Promise<string> {
  const token = newToken();
  const [added] = await sql`
    insert into crabtrap.users (name, token_hash, person)
    values (${person.name}, ${tokenHash(token)}, ${JSON.stringify(person)}) on conflict do nothing returning name`;
  if (!added) throw new UserError(`There is a user ${person.name} already. To change their role, remove them first.`);
  return token;
}

async function remove(sql: TransactionSql, name: string): Promise<Person> {
  const [row] = await sql`delete from crabtrap.users where name = ${name} returning person`;
  if (!row) throw new UserError(`There is no user ${name}. See crabtrap user list.`);
  return JSON.parse(row.person);
}
