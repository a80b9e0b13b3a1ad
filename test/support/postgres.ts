import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import postgres from "postgres";
import { findProgram, start, tempFolder, testUnless } from "./command.ts";
import { addEmptyDatabase } from "./embedded.ts";
import { freePort } from "./ports.ts";

const SERVER_URL = Deno.env.get("CRABTRAP_TEST_DATABASE_URL");
export const MISSING_SERVER = SERVER_URL ? undefined : "a Postgres server in CRABTRAP_TEST_DATABASE_URL";

/** An empty database on the test server, dropped with its scope. With CRABTRAP_TEST_POOLED it is behind PgBouncer. */
export async function freshDatabase(options = "", pooled = Deno.env.has("CRABTRAP_TEST_POOLED")) {
  const admin = postgres(SERVER_URL, { max: 1, onnotice: () => {} });
  const name = `crabtrap_test_${crypto.randomUUID().replaceAll("-", "")}`;
  await admin.unsafe(`create database ${name} ${options}`);
  const direct = Object.assign(new URL(SERVER_URL), { pathname: name });
  const pooler = pooled ? await startPooler(direct) : undefined;
  return {
    url: pooler?.url ?? direct.href,
    direct: direct.href,
    async [Symbol.asyncDispose]() {
      await pooler?.[Symbol.asyncDispose]();
      await admin.unsafe(`drop database ${name} with (force)`);
      await admin.end();
    },
  };
}

export const PGBOUNCER = findProgram("pgbouncer") ?? ["/usr/sbin/pgbouncer"].find(existsSync);

/** PgBouncer at its least forgiving: each transaction goes to another backend. */
async function startPooler(server) {
  using folder = tempFolder();
  const port = freePort();
  const password = server.password && `password=${decodeURIComponent(server.password)}`;
  const config = folder.write(
    "pgbouncer.ini",
    `[databases]\n* = host=${server.hostname} port=${server.port || 5432} user=${server.username} ${password}\n` +
      `[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =\nauth_type = any\n` +
      `pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 3\n` +
      (Deno.uid() === 0 ? "user = postgres\n" : ""),
  );
  const pooler = start([PGBOUNCER, config]);
  await pooler.printed(/process up/);
  return { ...pooler, url: Object.assign(new URL(server), { host: `127.0.0.1:${port}` }).href };
}

/**
 * Runs a test on each database. It is given `{ home, databaseUrl, env }`, where `env` says the same to a command.
 * With `firstStart`, the embedded one must be made from nothing.
 */
export function testOnBoth(name, body, { firstStart = false } = {}) {
  async function runWith(databaseUrl) {
    using folder = tempFolder();
    const home = folder.path;
    if (!databaseUrl && !firstStart) await addEmptyDatabase(home);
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
    port,
    socketFolder: folder.path,
    /** Writes files into its data folder, and starts it again. */
    restartWith(files) {
      server.stop();
      for (const [name, content] of Object.entries(files)) {
        const path = folder.write(`data/${name}`, content);
        Deno.chmodSync(path, 0o600);
        if (Deno.uid() === 0) execFileSync("chown", ["postgres", path]);
      }
      server.start();
    },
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
