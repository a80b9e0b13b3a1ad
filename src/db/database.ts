/** One postgres.js client for either database. */
import { setTimeout as sleep } from "node:timers/promises";
import postgres, { type Sql } from "postgres";
import { causeOf, UserError } from "../errors.ts";
import { embeddedDatabase } from "./embedded.ts";
import { type Location, serverName } from "./location.ts";
import { migrate } from "./migrate.ts";

export interface Database extends AsyncDisposable {
  sql: Sql;
}

const OPTIONS = { onnotice: () => {}, connection: { application_name: "crabtrap" } };
const LOST_CONNECTION = ["CONNECTION_CLOSED", "ECONNRESET", "EPIPE"];

/** Connects and migrates. The embedded database may run on the calling thread, so that is never the proxy's. */
export async function openDatabase({ home, databaseUrl }: Location): Promise<Database> {
  const name = databaseUrl ? `the database at ${serverName(databaseUrl)}` : `the embedded database in ${home}`;
  await using stack = new AsyncDisposableStack();
  try {
    const sql = databaseUrl ? serverClient(databaseUrl) : embeddedClient(stack.use(embeddedDatabase(home)).connect);
    stack.defer(() => sql.end({ timeout: 1 }));
    await reconnecting(() => migrate(sql));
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
      if (attempt === 8 || !LOST_CONNECTION.includes((error as { code: string }).code)) throw error;
      await sleep(20 * attempt);
    }
  }
}

function serverClient(url: string): Sql {
  // The driver would hand that file to `node:tls`, which takes forged certificates under roots given that way.
  if (/[?&]sslrootcert=(?!system(?:&|$))/.test(url)) {
    throw new Error("sslrootcert cannot name a file; write sslrootcert=system, and give the file to --upstream-ca");
  }
  return postgres(url, { ...OPTIONS, max: 4, connect_timeout: 5 });
}

function embeddedClient(socket: () => Promise<unknown>): Sql {
  // All clients share one backend, where named statements would collide. Every PG* variable is overridden.
  const fixed = { host: "embedded", user: "postgres", database: "postgres", ssl: false, prepare: false };
  return postgres({ ...OPTIONS, ...fixed, socket, max: 1, connect_timeout: 120 } as postgres.Options<never>);
}
