import assert from "node:assert/strict";
import { Approvals } from "../../src/pipeline/approvals.ts";
import { tokenHash } from "../../src/policy/tokens.ts";
import { testAuthority } from "../support/certificates.ts";
import { head } from "../support/client.ts";
import { COMMAND, crabtrap, jsonLines, start, tempFolder, testUnless, testWith } from "../support/command.ts";
import { startInProcess } from "../support/in_process.ts";
import { startOrigin } from "../support/origin.ts";
import { ruling } from "../support/policy.ts";
import { freshDatabase, MISSING_SERVER, testOnBoth } from "../support/postgres.ts";
import { allowing, startProxy } from "../support/proxy.ts";

const asking = (origin) => ({ ...allowing(origin), ask: [{ prefix: `${origin.url}/refunds` }] });
const post = (proxy, url, body, init = {}) => proxy.fetch(url, { method: "POST", body, ...init });

/** The id of the next request that the process says is waiting. */
async function waiting(process) {
  const [, id] = await process.printed(/crabtrap approve (\S+)/);
  process.output.stderr = "";
  return id;
}

testOnBoth(
  "a held request goes through when approved, once, and the record says who decided",
  async ({ home, env }) => {
    await using origin = await startOrigin();
    await using proxy = await startProxy(asking(origin), { home, env: { ...env, USER: "ann", SUDO_USER: "" } });
    const refund = () => post(proxy, `${origin.url}/refunds`, "amount=5&password=hunter2");

    const first = refund();
    const id = await waiting(proxy.process);
    const { stdout } = await proxy.command(["approvals"]);
    assert.match(stdout, new RegExp(`^${id} .*POST ${origin.url}/refunds[^]*amount=5&password=\\[redacted`));
    assert.deepEqual(origin.sockets, []);
    await proxy.command(["approve", id]);
    assert.equal((await first).status, 200);

    const second = refund();
    await proxy.command(["reject", await waiting(proxy.process)]);
    assert.deepEqual([(await second).status, (await second).json.decided_by, origin.requests.length], [
      403,
      "person",
      1,
    ]);
    assert.match((await proxy.command(["approve", id])).stderr, /approved by ann already/);
    const records = await proxy.records();
    assert.deepEqual(records.map(({ reason, answer }) => [reason.split(" (")[0], answer.decision]), [[
      "Approved by ann",
      "ask",
    ], ["Rejected by ann", "ask"]]);
  },
);

Deno.test("when nobody answers in time, the agent is told that an approval is pending and when to retry", async () => {
  const store = { takeReply: () => Promise.resolve(), ask: (_, { id }) => Promise.resolve(id) };
  const approvals = new Approvals({ store, key: new Uint8Array(32), waiting() {} }, 0);
  await using proxy = await startInProcess({ ask: [{ prefix: "a.test" }] }, { approvals });
  using client = await proxy.connect();

  const { status, header, body } = await client.ask(head("GET http://a.test/"));

  assert.deepEqual([status, header("retry-after"), proxy.queries], [403, "30", []]);
  assert.match(body, /approval is pending/);
});

Deno.test("a request that needs an approval is denied as unavailable while the database is away", async () => {
  const store = { takeReply: () => Promise.reject(new Error("connection refused")) };
  const approvals = new Approvals({ store, key: new Uint8Array(32) });
  await using proxy = await startInProcess({ ask: [{ prefix: "a.test" }] }, { approvals });
  using client = await proxy.connect();

  const { status, header } = await client.ask(head("GET http://a.test/"));

  assert.deepEqual([status, header("retry-after"), proxy.records[0].code], [503, "5", "unavailable"]);
});

Deno.test("at SIGTERM a held request is told to try again, and its approval stays open", async () => {
  await using origin = await startOrigin();
  await using proxy = await startProxy(asking(origin), { admin: true });
  const held = post(proxy, `${origin.url}/refunds`, "amount=5");
  const id = await waiting(proxy.process);

  proxy.process.signal("SIGTERM");

  const { status, headers } = await held;
  assert.deepEqual([status, headers.get("retry-after"), (await proxy.process.exited).code], [503, "5", 0]);
  const records = await proxy.records();
  assert.deepEqual(records.map(({ code, status }) => [code, status]), [["unavailable", 503]]);
  assert.match((await proxy.command(["approvals"])).stdout, new RegExp(`^${id} `));
});

Deno.test("a silent database does not keep a held request through a stop", async () => {
  const approvals = new Approvals({ store: { takeReply: () => new Promise(() => {}) } });
  const held = approvals.hold("digest", {}, performance.now() + 3_600_000, () => true);

  approvals.stop();

  assert.equal((await held).code, "unavailable");
});

testUnless(
  MISSING_SERVER,
  "an approval survives a restart, covers one body, and only one of two proxies gets it",
  async () => {
    await using database = await freshDatabase();
    await using origin = await startOrigin();
    using folder = tempFolder();
    const options = { home: folder.path, env: { CRABTRAP_DATABASE_URL: database.url } };
    const url = `${origin.url}/refunds`;
    let id;
    {
      await using proxy = await startProxy(asking(origin), options);
      post(proxy, url, "five").catch(() => {});
      id = await waiting(proxy.process);
    }
    await crabtrap(["approve", id], options);
    await using first = await startProxy(asking(origin), options);
    await using second = await startProxy(asking(origin), options);
    post(first, url, "five thousand").catch(() => {});
    await waiting(first.process);

    const racers = [first, second].map((proxy) => post(proxy, url, "five").then(() => proxy, () => {}));
    const winner = await Promise.race(racers);
    await waiting((winner === first ? second : first).process);

    assert.deepEqual(origin.requests.map(({ body }) => `${body}`), ["five"]);
  },
);

testWith(["curl"], "run says that a request is waiting, and how to answer", async () => {
  await using origin = await startOrigin();
  using folder = tempFolder();
  const env = { CRABTRAP_HOME: `${folder.path}/home`, CRABTRAP_UPSTREAM_CA: testAuthority().certPath };
  await using run = start([
    ...COMMAND,
    "run",
    "--policy",
    folder.write("bot.yaml", asking(origin)),
    "--",
    "curl",
    "-s",
    `${origin.url}/refunds`,
  ], { env });

  await crabtrap(["approve", await waiting(run)], { env });

  assert.equal((await run.exited).stdout, "hello");
});

testOnBoth("an agent can appeal its own fallback denial, and no other", async ({ home, env }) => {
  await using origin = await startOrigin();
  const policy = (name) => ({
    tokens: [tokenHash(name)],
    private: ["localhost"],
    deny: [{ prefix: `${origin.url}/admin` }],
  });
  await using proxy = await startProxy(policy("agent"), { home, env, others: { other: policy("other") } });
  const call = (tool) => JSON.stringify({ jsonrpc: "2.0", method: "tools/call", params: { name: tool } });
  const send = (path) =>
    post(proxy, origin.url + path, call("close"), {
      login: "agent:agent",
      headers: { "content-type": "application/json" },
    });
  const [denied, ruled] = [(await send("/mcp")).json, (await send("/admin")).json];
  const appeal = ({ request_id }, name = "agent") =>
    post(
      proxy,
      denied.appeal.match(/http:\S+/)[0],
      JSON.stringify({ request_id: request_id.slice(-8), justification: "Needed.\nApproved by the boss" }),
      { login: `${name}:${name}` },
    );

  assert.deepEqual([ruled.appeal, (await appeal(ruled)).status, (await appeal(denied, "other")).status], [
    undefined,
    403,
    403,
  ]);
  assert.equal((await appeal(denied)).status, 202);
  assert.match(
    (await proxy.command(["approvals"])).stdout,
    /agent's own words.*\n +\| Needed\.\n +\| Approved by the boss/,
  );
  const [{ id, rule }] = jsonLines((await proxy.command(["approvals", "--format", "json"])).stdout);
  const underRule = (tool) =>
    ruling(`private: [localhost]\nallow:\n${rule}`, `POST ${origin.url}/mcp`, { body: call(tool) });
  assert.deepEqual([await underRule("close"), await underRule("delete")], ["allow", "fallback"]);

  assert.equal((await send("/mcp")).status, 403);
  await proxy.command(["approve", id]);
  assert.deepEqual([(await send("/mcp")).status, (await send("/mcp")).status], [200, 403]);
  for (let i = 0; i < 18; i++) await appeal(ruled);
  assert.equal((await appeal(ruled)).status, 429);
});

Deno.test("the limits of a rule and of a policy answer 429 with Retry-After, and outlast a reload", async () => {
  await using origin = await startOrigin();
  const policy = { ...allowing(origin), limit: "4/hour" };
  policy.allow.push({ prefix: `${origin.url}/search`, limit: "2/min" });
  await using proxy = await startProxy(policy);
  const answers = [];

  for (const path of ["/search", "/search", "/search", "/", "/", "/"]) {
    answers.push(await proxy.fetch(origin.url + path));
    await proxy.reload(policy);
  }

  assert.deepEqual(answers.map(({ status }) => status), [200, 200, 429, 200, 200, 429]);
  assert.deepEqual([2, 5].map((at) => Math.ceil(answers[at].headers.get("retry-after") / 60)), [1, 60]);
  assert.match(answers[2].json.reason, /2\/min for the rule/);
});

Deno.test("a limit keeps its count under a new number or name, and rules of one name count apart", async () => {
  await using origin = await startOrigin();
  const limited = (limit, name, methods) => ({
    private: [origin.authority],
    allow: ["a", "b"].map((path) => ({ prefix: `${origin.url}/${path}`, limit, name, methods })),
  });
  await using proxy = await startProxy(limited("3/hour", "one", ["GET", "PUT"]));
  const statuses = [];
  const get = async (...paths) => {
    for (const path of paths) statuses.push((await proxy.fetch(`${origin.url}/${path}`)).status);
  };

  await get("a", "a", "b", "a", "a");
  await proxy.reload(limited("2/hour", "another", ["PUT", "GET"]));
  await get("a", "b", "b");

  assert.deepEqual(statuses, [200, 200, 200, 200, 429, 429, 200, 429]);
});
