/** What release 0.1 stored opens whole. Its own code writes it, from this repository's history. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { tokenHash } from "../src/policy/tokens.ts";
import { crabtrap, eventually, jsonLines, ROOT, run, tempFolder, testUnless } from "./support/command.ts";
import { CREDENTIALS } from "./support/credentials.ts";
import { startOrigin } from "./support/origin.ts";
import { freshDatabase, MISSING_SERVER } from "./support/postgres.ts";
import { startProxy } from "./support/proxy.ts";

const RELEASE = "d60c6f6";
const MISSING_RELEASE = spawnSync("git", ["cat-file", "-e", RELEASE], { cwd: ROOT }).status === 0
  ? undefined
  : `git and the commit ${RELEASE}`;

async function upgrades(databaseUrl = "") {
  using folder = tempFolder();
  const unpack = `git archive ${RELEASE} deno.json deno.lock main.ts src | tar -x -C "$0"`;
  assert.equal((await run(["sh", "-c", unpack, folder.path], { cwd: ROOT })).code, 0);
  const command = [
    Deno.execPath(),
    "run",
    "-A",
    "--config",
    join(folder.path, "deno.json"),
    join(folder.path, "main.ts"),
  ];
  const home = join(folder.path, "home");
  const env = { CRABTRAP_HOME: home, CRABTRAP_DATABASE_URL: databaseUrl, KEY: "a-value-of-no-known-format" };
  const released = async (...args) => (await run([...command, ...args], { env })).stdout;
  const today = async (...args) => jsonLines((await crabtrap([...args, "--format", "json"], { env })).stdout);
  await using origin = await startOrigin();
  const policy = {
    allow: [{ prefix: `${origin.url}/ok`, limit: "3/day" }],
    deny: [{ prefix: `${origin.url}/denied` }],
    ask: [{ prefix: `${origin.url}/refunds` }],
    private: [origin.authority],
    tokens: [tokenHash("t")],
    secrets: { KEY: { hosts: ["localhost"] } },
  };
  const send = (proxy, path, init = {}) => proxy.fetch(origin.url + path, { login: "agent:t", ...init });

  await using old = await startProxy(policy, { command, home, env });
  await send(old, "/ok", { method: "POST", body: 'a\tb\n"é" \0' });
  await send(old, "/denied");
  await send(old, "/unknown");
  await send(old, `/ok?note=${CREDENTIALS[0].value}`);
  await send(old, "/ok", { headers: { authorization: "Bearer a1b2c3d4e5f6g7h8i9j0k1l2m3" } });
  await old.fetch("https://10.0.0.7/", { login: "agent:t" });
  const before = await eventually(async () => {
    const records = jsonLines(await released("audit", "--format", "json"));
    return records.every(({ status }) => status) && records;
  });
  await released("label", before[1].id, "allow");
  const token = (await released("user", "add", "ann", "--role", "reviewer")).trim();
  const exports = await run([...command, "env", "--policy", folder.write("agent.yaml", policy)], {
    env: { ...env, CRABTRAP_AGENT_TOKEN: "t" },
  });
  const held = send(old, "/refunds", { method: "POST", body: "amount=5" }).catch(() => {});
  const [, approval] = await old.process.printed(/crabtrap approve (\S+)/);
  // Killed at once, it leaves these two in the journal.
  await Promise.all([send(old, "/ok/last"), send(old, "/denied/last")]);
  old.process.signal("SIGKILL");
  await Promise.all([old.process.exited, held]);
  assert.ok(readdirSync(join(home, "journal"), { recursive: true }).some((name) => name.endsWith(".log")));

  const after = await today("audit");
  const codes = ["rule", "rule", "no_rule", "leak", "foreign_credential", "private_address", "rule", "rule"];
  assert.deepEqual(after.map(({ code }) => code), codes);
  for (const [at, { answer, label: _, ...fields }] of before.entries()) {
    assert.partialDeepStrictEqual(after[at], answer ? { ...fields, answer } : fields);
  }
  assert.equal(after[1].label, "allow");
  const [{ intact, sealed, unsealed }] = await today("audit", "verify");
  assert.deepEqual([intact, sealed + unsealed, unsealed >= before.length], [true, codes.length, true]);
  const shipped = await today("audit", "--after", "0");
  assert.deepEqual(shipped.map(({ id }) => id).sort(), after.map(({ id }) => id));
  assert.deepEqual(await today("audit", "--after", shipped[2].cursor), shipped.slice(3));
  assert.equal((await today("stats"))[0].requests, codes.length);
  assert.deepEqual((await today("user", "list")).map(({ name }) => name), ["ann"]);
  assert.deepEqual((await today("changes")).map(({ action }) => action), ["label allow", "add user"]);
  assert.partialDeepStrictEqual(await today("approvals"), [{ id: approval, body: "amount=5" }]);

  await using proxy = await startProxy(policy, { home, env, admin: true });
  assert.equal(proxy.caPem, old.caPem);
  const approved = await proxy.admin.call(`/api/approvals/${approval}/approve`, { method: "POST", token });
  assert.deepEqual([approved.status, approved.json.state], [200, "approved"]);
  const [, placeholder] = exports.stdout.match(/KEY='?([^'\s]+)/);
  await send(proxy, "/ok", { headers: { authorization: `Bearer ${placeholder}` } });
  assert.equal(origin.requests.at(-1).headers.authorization, `Bearer ${env.KEY}`);
  assert.equal((await proxy.records()).length, codes.length + 1);
}

testUnless(MISSING_RELEASE, "a released home folder opens whole", () => upgrades());

testUnless(MISSING_RELEASE ?? MISSING_SERVER, "a released server database opens whole", async () => {
  await using database = await freshDatabase();
  await upgrades(database.url);
});
