/** One postgres.js client for either database. */
import { setTimeout as sleep } from "node:timers/promises";
import postgres, { type Sql } from "postgres";
import { causeOf, UserError } from "../errors.ts";
import { embeddedDatabase } from "./embedded.ts";
import { type Location, serverName } from "./location.ts";
import { migrate } from "./migrate.ts";
import { readServerUrl, type ServerUrl } from "./server_url.ts";
import { connectToServer, ServerSilent } from "./server_socket.ts";

export interface Database extends AsyncDisposable {
  sql: Sql;
}

/** No statement has a name: clients share a backend in the embedded database, and behind a pooler. */
const OPTIONS = { onnotice: () => {}, prepare: false };
const EMBEDDED = "embedded database";
const LOST_CONNECTION = ["CONNECTION_CLOSED", "ECONNRESET", "EPIPE"];
/** The SQLSTATE of a login that pg_hba.conf does not admit. */
const NOT_ADMITTED = "28000";
/** A command may count a long log, and its user can end it. A proxy's thread must recover by itself. */
const SILENCE_MS = "postMessage" in self ? 60_000 : 900_000;

/**
 * Connects and migrates. The embedded database may run on the calling thread, so that is never the proxy's.
 * A server that sends nothing for `silenceMs` fails the query, and the next one connects anew.
 */
export async function openDatabase({ home, databaseUrl }: Location, silenceMs: number = SILENCE_MS): Promise<Database> {
  const name = databaseUrl ? `the database at ${serverName(databaseUrl)}` : `the embedded database in ${home}`;
  await using stack = new AsyncDisposableStack();
  const migrated = async (sql: Sql): Promise<Sql> => {
    stack.defer(() => sql.end({ timeout: 1 }));
    await reconnecting(() => migrate(sql));
    return sql;
  };
  try {
    const sql = databaseUrl
      ? await openServer(readServerUrl(databaseUrl), silenceMs, migrated)
      : await migrated(embeddedClient(stack.use(embeddedDatabase(home)).connect));
    const opened = stack.move();
    return { sql, [Symbol.asyncDispose]: () => opened.disposeAsync() };
  } catch (error) {
    throw new UserError(`Cannot use ${name}: ${causeOf(error).replace(/\.$/, "")}.`);
  }
}

/** Runs work that is safe to repeat. Connections drop whenever the embedded database passes to another process. */
export async function reconnecting<T>(work: () => PromiseLike<T>): Promise<T> {
  for (let attempt = 1;; attempt++) {
    try {
      return await work();
    } catch (error) {
      const { code, cause } = error as Error & { code: string };
      if (cause instanceof ServerSilent) throw cause;
      if (attempt === 8 || !LOST_CONNECTION.includes(code)) throw error;
      await sleep(20 * attempt);
    }
  }
}

export const isEmbedded = (sql: Sql): boolean => sql.options.host[0] === EMBEDDED;

/** As in libpq, `prefer` and `allow` try the other way where the server does not admit the first. */
async function openServer(url: ServerUrl, silenceMs: number, open: (sql: Sql) => Promise<Sql>): Promise<Sql> {
  const client = (tls: ServerUrl["tls"]): Sql =>
    postgres(url.forDriver, {
      ...OPTIONS,
      max: 4,
      ssl: false,
      connect_timeout: url.connectSeconds,
      // A connection that only waits for work is closed long before it would count as silent.
      idle_timeout: silenceMs / 3000,
      socket: ({ path }: { path?: string }, host: string, port: number) =>
        connectToServer(path ? { path } : { host, port }, { ...url, tls }, silenceMs),
    } as postgres.Options<never>);
  try {
    return await open(client(url.tls));
  } catch (error) {
    const { code } = error as { code?: string };
    // That is all that the driver says when it has turned every host down.
    if (code === "CONNECTION_DESTROYED") throw new Error("no host is of the kind that target_session_attrs asks for");
    if (code !== NOT_ADMITTED || !url.otherwise) throw error;
    return await open(client(url.otherwise)).catch((second) => Promise.reject(second.code ? second : error));
  }
}

function embeddedClient(socket: () => Promise<unknown>): Sql {
  // Every PG* variable is overridden.
  const fixed = { host: EMBEDDED, user: "postgres", database: "postgres", ssl: false };
  return postgres({ ...OPTIONS, ...fixed, socket, max: 1, connect_timeout: 120 } as postgres.Options<never>);
}
