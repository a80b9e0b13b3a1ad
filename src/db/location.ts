/** Where a database and its files are. This file loads no driver, so the proxy's thread can use it. */
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { UserError } from "../errors.ts";
import { shortHash } from "../short_hash.ts";

/** A Postgres server if there is a URL, and otherwise the embedded database of the home folder. */
export interface Location {
  home: string;
  databaseUrl?: string;
}

/** macOS allows 104 bytes for a socket's path, and Linux 108. */
const MAX_SOCKET_FOLDER_BYTES = 90;

/** The server and database that a URL names, without the user, the password or any option. */
export function serverName(databaseUrl: string): string {
  const [, login = "", place, query] = databaseUrl.match(/^postgres(?:ql)?:\/\/(?:(.*)@)?([^?]*)(.*)$/s) ?? [];
  if (place === undefined) {
    throw new UserError("The database URL must look like postgres://USER:PASSWORD@HOST:5432/DATABASE.");
  }
  // Part of such a password would be taken for the host, looked up and shown.
  if (/[/?]/.test(login)) {
    throw new UserError(
      "In the database URL's user and password, write / as %2F and ? as %3F; in its options, @ as %40.",
    );
  }
  const naming = [...new URLSearchParams(query)].filter(([key]) => ["host", "port", "dbname"].includes(key));
  return [place, ...naming.map((pair) => pair.join("="))].join(" ");
}

/** Each database has its own journal, so that no record is loaded into another. */
export function journalFolder({ home, databaseUrl }: Location): string {
  return join(home, "journal", databaseUrl ? shortHash(serverName(databaseUrl)) : "embedded");
}

/** Makes the folder of the embedded database's socket. It asks no password, so only the owner may enter. */
export function socketFolder(home: string): string {
  Deno.mkdirSync(home, { recursive: true, mode: 0o700 });
  const inHome = join(Deno.realPathSync(home), "socket");
  // Not TMPDIR: every process of this home must arrive at the same place.
  const folder = Buffer.byteLength(inHome) <= MAX_SOCKET_FOLDER_BYTES ? inHome : `/tmp/crabtrap-${shortHash(inHome)}`;
  Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { isDirectory, uid } = Deno.lstatSync(folder);
  if (!isDirectory || uid !== Deno.uid()) throw new UserError(`${folder} is not a folder of this user.`);
  Deno.chmodSync(folder, 0o700);
  return folder;
}
