import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import postgres from "postgres";
import { journalFolder } from "../../src/db/location.ts";
import { crabtrap, findProgram, start, tempFolder, testUnless } from "../support/command.ts";
import { startOrigin } from "../support/origin.ts";
import { freePort } from "../support/ports.ts";
import { MISSING_INITDB, startPostgres } from "../support/postgres.ts";
import { allowing, startProxy } from "../support/proxy.ts";

const MISSING = MISSING_INITDB ?? (findProgram("haproxy") ? undefined : "haproxy");

testUnless(MISSING, "a fleet loses and doubles no record through a kill, a reload and a database restart", async () => {
  using server = startPostgres();
  using folder = tempFolder();
  await using origin = await startOrigin();
  await using stack = new AsyncDisposableStack();
  const policy = { ...allowing(origin), deny: [{ prefix: `${origin.url}/denied/` }] };
  const [front, ...ports] = Array.from({ length: 4 }, freePort);
  await crabtrap(["ca", "init"], { home: folder.path });
  const [cert, key] = ["ca.pem", "ca-key.pem"].map((name) => join(folder.path, name));
  const env = { CRABTRAP_DATABASE_URL: server.url, CRABTRAP_CA_CERT: cert, CRABTRAP_CA_KEY: key };
  const launch = async (port) =>
    stack.use(await startProxy(policy, { env, home: join(folder.path, `${port}`), args: ["--listen", `${port}`] }));
  const proxies = await Promise.all(ports.map(launch));
  const config = folder.write(
    "haproxy.cfg",
    `global\n maxconn 100\ndefaults\n mode tcp\n timeout connect 2s\n timeout client 30s\n timeout server 30s
 option redispatch 1\nlisten fleet\n bind 127.0.0.1:${front}\n balance roundrobin
${ports.map((port) => ` server p${port} 127.0.0.1:${port} check inter 100ms\n`).join("")}`,
  );
  stack.use(start(["haproxy", "-db", "-f", config]));

  const answers = new Map();
  const deadline = Date.now() + 90_000;
  let [sent, running] = [0, true];
  const load = Promise.all(Array.from({ length: 6 }, async () => {
    while (running && sent < 50_000 && Date.now() < deadline) {
      using client = Deno.createHttpClient({
        proxy: { url: `http://127.0.0.1:${front}` },
        caCerts: [proxies[0].caPem],
      });
      for (let count = 0; count < 10; count++) {
        const path = `/${sent % 3 ? "allowed" : "denied"}/${sent++}`;
        // Requests under way at the kill break off.
        await fetch(origin.url + path, { client, method: "POST" })
          .then(async (response) => answers.set(path, response.status) && await response.text()).catch(() => {});
      }
      await sleep(20);
    }
  }));
  stack.defer(() => (running = false, load));
  async function until(condition) {
    while (!condition()) assert(Date.now() < deadline, "The load has ended."), await sleep(10);
  }
  function traffic() {
    const goal = answers.size + 200;
    return until(() => answers.size >= goal);
  }

  await traffic();
  proxies[0].process.signal("SIGKILL");
  await traffic();
  assert.match(await proxies[1].reload(policy), /Reloaded agent/);
  proxies[0] = await launch(ports[0]);
  await until(() => proxies.every(({ process }) => process.output.stdout));
  server.stop();
  await Promise.all(proxies.map(({ process }) => process.printed(/Records wait in the journal/)));
  await traffic();
  server.start();
  await Promise.all(proxies.map(({ process }) => process.printed(/takes records again/)));
  await traffic();
  running = false;
  await load;
  await Promise.all(proxies.map((proxy) => proxy.stop()));

  const sql = postgres(server.url);
  const rows = await sql`select url, decision from crabtrap.records`.finally(() => sql.end());
  const decisions = new Map(rows.map(({ url, decision }) => [new URL(url).pathname, decision]));
  assert.equal(decisions.size, rows.length);
  assert.deepEqual(
    origin.requests.filter(({ url }) => url.startsWith("/denied") || decisions.get(url) !== "allow"),
    [],
  );
  for (const [path, status] of answers) {
    assert.deepEqual([status, decisions.get(path)], path.startsWith("/denied") ? [403, "deny"] : [200, "allow"], path);
  }
});

testUnless(MISSING_INITDB, "a proxy whose journal is full answers 503 and is not ready", async () => {
  using server = startPostgres();
  await using origin = await startOrigin();
  await using proxy = await startProxy(allowing(origin), { env: { CRABTRAP_DATABASE_URL: server.url }, admin: true });
  const readiness = async (status) => {
    while ((await proxy.admin.call("/readyz")).status !== status) await sleep(50);
  };
  server.stop();
  // A sparse file stands for a gibibyte of records.
  const backlog = join(journalFolder({ home: proxy.home, databaseUrl: server.url }), "backlog.log");
  Deno.writeTextFileSync(backlog, "");
  Deno.truncateSync(backlog, 1024 ** 3);
  await readiness(503);
  const { status, text } = await proxy.fetch(origin.url);
  assert.deepEqual([status, origin.requests.length], [503, 0]);
  assert.match(text, /it is full/);

  Deno.removeSync(backlog);
  await readiness(200);
  assert.equal((await proxy.fetch(origin.url)).status, 200);
});
