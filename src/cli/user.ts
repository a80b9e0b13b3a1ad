import type { Settings } from "../app/settings.ts";
import { openDatabase } from "../db/database.ts";
import type { Role } from "../people/roles.ts";
import { endSessionsOf, listSessions } from "../people/sessions.ts";
import { addUser, listUsers, removeUser, replaceToken } from "../people/users.ts";
import { counted } from "../text.ts";
import { jsonLine, notice, print, printable } from "./output.ts";
import { localUser } from "./settings.ts";

export async function add(options: Settings & { role: Role; agent?: string[] }, [name]: string[]): Promise<void> {
  await using database = await openDatabase(options);
  await print(await addUser(database.sql, { name, role: options.role, agents: options.agent }, localUser()));
  notice(`This is the token of ${name}. It is not shown again.`);
}

export async function list(options: Settings & { format: "text" | "json" }): Promise<void> {
  await using database = await openDatabase(options);
  const users = await listUsers(database.sql);
  for (const user of users) {
    const line = `${user.name}  ${user.role}  ${user.agents?.join(", ") ?? "(all agents)"}`;
    await print(options.format === "json" ? jsonLine(user) : printable(line));
  }
  if (users.length === 0) notice("There are no users. Add one with: crabtrap user add NAME --role ROLE");
}

export async function token(options: Settings, [name]: string[]): Promise<void> {
  await using database = await openDatabase(options);
  await print(await replaceToken(database.sql, name, localUser()));
  notice(`This is the new token of ${name}. The old one is revoked, and their browsers are logged out.`);
}

export async function remove(options: Settings, [name]: string[]): Promise<void> {
  await using database = await openDatabase(options);
  await removeUser(database.sql, name, localUser());
  notice(`Removed ${name}. Their token is revoked, and their browsers are logged out.`);
}

export async function logins(options: Settings & { format: "text" | "json" }): Promise<void> {
  await using database = await openDatabase(options);
  const sessions = await listSessions(database.sql);
  for (const session of sessions) {
    const line = `${session.name}  ${session.role}  until ${session.expires_at.slice(0, 19)}Z`;
    await print(options.format === "json" ? jsonLine(session) : printable(line));
  }
  if (sessions.length === 0) notice("No user is logged in.");
}

export async function logout(options: Settings, [name]: string[]): Promise<void> {
  await using database = await openDatabase(options);
  notice(`Logged ${name} out of ${counted(await endSessionsOf(database.sql, name, localUser()), "browser")}.`);
}
