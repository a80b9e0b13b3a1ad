import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import postgres from "postgres";
import { findProgram, tempFolder, testUnless } from "./command.ts";

const SERVER_URL = Deno.env.get("CRABTRAP_TEST_DATABASE_URL");
export const MISSING_SERVER = SERVER_URL ? undefined : "a Postgres server in CRABTRAP_TEST_DATABASE_URL";

/** An empty database on the test server, dropped with its scope. */
export async function freshDatabase(options = "") {
  const admin = postgres(SERVER_URL, { max: 1, onnotice: () => {} });
  const name = `crabtrap_test_${crypto.randomUUID().replaceAll("-", "")}`;
  await admin.unsafe(`create database ${name} ${options}`);
  return {
    url: Object.assign(new URL(SERVER_URL), { pathname: name }).href,
    async [Symbol.asyncDispose]() {
      await admin.unsafe(`drop database ${name} with (force)`);
      await admin.end();
    },
  };
}

/** Runs a test on each database. It is given `{ home, databaseUrl, env }`, where `env` says the same to a command. */
export function testOnBoth(name, body) {
  async function runWith(databaseUrl) {
    using folder = tempFolder();
    const home = folder.path;
    await body({ home, databaseUrl, env: { CRABTRAP_HOME: home, CRABTRAP_DATABASE_URL: databaseUrl ?? "" } });
  }
  Deno.test(`${name} (embedded)`, () => runWith(undefined));
  testUnless(MISSING_SERVER, `${name} (server)`, async () => {
    await using database = await freshDatabase();
    await runWith(database.url);
  });
}

const BIN = findProgram("pg_config") && execFileSync("pg_config", ["--bindir"], { encoding: "utf8" }).trim();
export const MISSING_INITDB = BIN && existsSync(join(BIN, "initdb")) ? undefined : "PostgreSQL's initdb";

/** A loopback port on which nothing listens. */
export function freePort() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

/** A server of the test's own, which it may stop and start. */
export function startPostgres() {
  const folder = tempFolder();
  const port = freePort();
  // Postgres refuses to run as root.
  const asOwner = Deno.uid() === 0 ? ["runuser", "-u", "postgres", "--"] : [];
  if (Deno.uid() === 0) execFileSync("chown", ["postgres", folder.path]);
  function call(program, ...args) {
    const [command, ...rest] = [...asOwner, join(BIN, program), "-D", join(folder.path, "data"), ...args];
    execFileSync(command, rest, { cwd: folder.path, stdio: "pipe" });
  }
  call("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C");
  const server = {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    start: () => call("pg_ctl", "start", "-l", "log", "-o", `-F -h 127.0.0.1 -p ${port} -k ${folder.path}`),
    /** As in a crash: no transaction gets to finish. */
    stop: () => call("pg_ctl", "stop", "-m", "immediate"),
    [Symbol.dispose]() {
      if (existsSync(join(folder.path, "data", "postmaster.pid"))) server.stop();
      folder[Symbol.dispose]();
    },
  };
  server.start();
  return server;
}
