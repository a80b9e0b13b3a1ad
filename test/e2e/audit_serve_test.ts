import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import postgres from "postgres";
import { COMMAND, crabtrap, run, start, tempFolder, testUnless, testWith } from "../support/command.ts";
import { startOrigin } from "../support/origin.ts";
import { freePort } from "../support/ports.ts";
import { MISSING_INITDB, startPostgres, testOnBoth } from "../support/postgres.ts";
import { allowing, startProxy } from "../support/proxy.ts";

const paths = (records) => records.map(({ url }) => new URL(url).pathname);

testOnBoth("requests with awkward bytes are logged, and can be read while serve runs and after", async ({ env }) => {
  await using origin = await startOrigin();
  await using proxy = await startProxy(allowing(origin), { env });
  await using follower = start([...COMMAND, "audit", "--follow"], { env });
  const post = (path, body) => proxy.fetch(origin.url + path, { method: "POST", body, headers: { "X-Odd": "\xff" } });

  await post("/nul%00%ff", "a\0b");
  await post("/invalid", Buffer.from([0x61, 0xff, 0xc3]));
  await post("/emoji", `${"a".repeat(16 * 1024 - 1)}🦀🦀`);
  await proxy.decisions(3);
  await follower.printed(/allow +rule +200 .*\/emoji/, "stdout");

  const records = await proxy.records();
  assert.deepEqual(paths(records), ["/nul%00%ff", "/invalid", "/emoji"]);
  assert.deepEqual(records.map(({ status }) => status), [403, 200, 200]);
  assert.equal(records[2].body_partial, true);
  assert.equal((await proxy.stop()).code, 0);
  follower.signal("SIGKILL");
  assert.deepEqual(await proxy.records(), records);
});

testOnBoth("after kill -9 under load, every request that reached the origin has one record", async ({ env }) => {
  await using origin = await startOrigin({
    respond: (_, response) => origin.requests.length >= 2000 ? proxy.process.signal("SIGKILL") : response.end(),
  });
  await using proxy = await startProxy(allowing(origin), { env });
  let sent = 0;

  await Promise.allSettled(Array.from({ length: 16 }, async () => {
    while (sent < 3000) await proxy.fetch(`${origin.url}/${sent++}`);
  }));

  assert.equal((await proxy.process.exited).signal, "SIGKILL");
  const logged = paths(await proxy.records());
  const distinct = new Set(logged);
  assert.equal(distinct.size, logged.length);
  assert.deepEqual(origin.requests.filter(({ url }) => !distinct.has(url)), []);
});

testUnless(MISSING_INITDB, "with Postgres stopped traffic flows, and its records arrive afterwards", async () => {
  using server = startPostgres();
  await using origin = await startOrigin();
  await using proxy = await startProxy(allowing(origin), { env: { CRABTRAP_DATABASE_URL: server.url } });
  await proxy.fetch(`${origin.url}/before`);

  server.stop();
  assert.equal((await proxy.fetch(`${origin.url}/during`)).status, 200);
  await proxy.process.printed(/Records wait in the journal/);
  server.start();
  await proxy.process.printed(/takes records again/);

  // Not through `audit`, which would load the journal itself.
  const sql = postgres(server.url);
  const rows = await sql`select url from crabtrap.records where status = 200 order by id`.finally(() => sql.end());
  assert.deepEqual(paths(rows), ["/before", "/during"]);
});

testWith(["prlimit"], "while the journal cannot be written, requests are refused", async () => {
  await using origin = await startOrigin();
  await using proxy = await startProxy(allowing(origin));
  const limitFiles = (bytes) => run(["prlimit", `--pid=${proxy.process.pid}`, `--fsize=${bytes}:`]);
  const status = async (path) => (await proxy.fetch(origin.url + path)).status;
  assert.equal(await status("/before"), 200);

  // With 20 bytes the write is short, and with none it fails outright.
  for (const bytes of [20, 20, 0]) {
    await limitFiles(bytes);
    assert.equal(await status("/refused"), 503);
  }
  await limitFiles("unlimited");
  // With no request, as behind a balancer that has seen /readyz fail.
  await proxy.process.printed(/can be written again/);
  assert.equal(await status("/after"), 200);

  assert.match((await proxy.stop()).stderr, /Cannot write the journal[^]*can be written again/);
  assert.deepEqual(origin.requests.map(({ url }) => url), ["/before", "/after"]);
  assert(!existsSync(join(proxy.home, "database")), "a small backlog must not start the embedded database");
  assert.deepEqual(paths(await proxy.records()), ["/before", "/after"]);
});

Deno.test("serve starts the embedded database for a large backlog, and shares it", async () => {
  await using origin = await startOrigin();
  await using proxy = await startProxy(allowing(origin));
  for (let count = 0; count < 600; count++) {
    await proxy.fetch(origin.url, { method: "POST", body: "word ".repeat(3200) });
  }

  while (!existsSync(join(proxy.home, "socket", "postgres"))) await sleep(50);

  assert.equal((await proxy.records("--no-bodies")).length, 600);
  const { code, signal, stderr } = await proxy.stop();
  assert.deepEqual([code, signal], [0, null], `${signal}: ${stderr}`);
  assert.deepEqual([...Deno.readDirSync(join(proxy.home, "journal", "embedded"))], []);
});

Deno.test("serve does not start on a database that it cannot reach", async () => {
  using folder = tempFolder();
  const env = { CRABTRAP_DATABASE_URL: `postgres://me:hunter2@127.0.0.1:${freePort()}/audit` };
  const serve = ["serve", "--policy", folder.write("agent.yaml", {}), "--listen", "127.0.0.1:0"];

  const { code, stderr } = await crabtrap(serve, { env });

  assert.equal(code, 2);
  assert.match(stderr, /^Cannot use the database at 127\.0\.0\.1:\d+\/audit: .*\.\n$/m);
  assert.doesNotMatch(stderr, /hunter2|^\s+at /m);
});
