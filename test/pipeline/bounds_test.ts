import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setImmediate } from "node:timers";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { advanceClock } from "../../src/http/deadline.ts";
import { Shares } from "../../src/pipeline/memory.ts";
import { tokenHash } from "../../src/policy/tokens.ts";
import { turn } from "../../src/turns.ts";
import { basic, head } from "../support/client.ts";
import { eventually } from "../support/command.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { codeOf, FRAMINGS } from "../support/framings.ts";
import { startInProcess } from "../support/in_process.ts";
import { startPlainOrigin } from "../support/origin.ts";

const MIB = 1024 * 1024;
const JSON_TYPE = ["Content-Type", "application/json"];

/** Two agents, whose one rule must read a body. */
async function setUp(services = {}, more = {}) {
  const stack = new AsyncDisposableStack();
  const origin = stack.use(await startPlainOrigin());
  const allow = [{ prefix: `${origin.url}/json`, when: { json: { action: "read" } } }];
  const agents = ["a", "b"].map((agent) => ({
    agent,
    tokens: [tokenHash("t")],
    private: [origin.authority],
    allow,
    ...more,
  }));
  const proxy = stack.use(await startInProcess(agents, services));
  return {
    origin,
    proxy,
    post: async (agent, body, { path = "/json", headers = [] } = {}) =>
      codeOf(
        await FRAMINGS.whole(proxy.port, {
          method: "POST",
          url: origin.url + path,
          headers: [JSON_TYPE, ...headers],
          body,
          login: `${agent}:t`,
        }),
      ),
    /** A request whose body stops short of its length. */
    async begin(agent, length, sent) {
      const client = stack.use(await proxy.connect());
      const fields = [`Proxy-Authorization: ${basic(`${agent}:t`)}`, `Content-Length: ${length}`];
      await client.send(head(`POST ${origin.url}/json`, ...fields) + " ".repeat(sent));
      return client;
    },
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

const padded = (action, bytes, text = "x") => JSON.stringify({ padding: text.repeat(bytes / text.length), action });

Deno.test("an agent at its share of memory is refused, another is not, and the share comes back", async () => {
  await using world = await setUp({ memory: new Shares(16 * MIB) });
  const hog = await world.begin("a", 30 * MIB, 7 * MIB);
  const body = padded("read", 2 * MIB);

  await eventually(async () => await world.post("a", body) === "unavailable");
  assert.equal(await world.post("b", body), 200);

  hog.connection.closeWrite();
  await eventually(async () => await world.post("a", body) === 200);
});

Deno.test("whatever agents take and give, each is left its share and the pool is never overdrawn", async () => {
  const steps = fc.array(fc.tuple(fc.constantFrom("a", "b", "c"), fc.integer({ min: -600, max: 600 })));
  await fc.assert(
    fc.property(steps, (steps) => {
      const [memory, held] = [new Shares(1000), { a: 0, b: 0, c: 0 }];
      for (const [agent, bytes] of steps) {
        const change = Math.max(bytes, -held[agent]);
        if (change < 0) memory.give(agent, -change);
        if (change < 0 || memory.take(agent, change)) held[agent] += change;
      }
      assert.ok(held.a + held.b + held.c <= 875 && memory.take("newcomer", 62));
    }),
    { seed: 1 },
  );
});

Deno.test("a held body gets 30 s in all, however steadily it comes", async () => {
  await using world = await setUp();
  const client = await world.begin("a", 1000, 1);
  let response;
  client.response().then((given) => response = given);

  let seconds = 0;
  for (; !response && seconds < 100; seconds += 4) {
    await client.send(" ");
    await world.post("b", padded("read", 0));
    advanceClock(4000);
  }

  await eventually(() => response);
  assert.match(response.body, /took more than 30 s/);
  assert.ok(seconds >= 28 && seconds <= 48, `${seconds}`);
});

Deno.test("a heavy body gets the decision and the record that a light one does, and arrives as it was sent", async () => {
  const judged = [];
  const judge = {
    async decide(request) {
      judged.push((await request.body()).shown(request.vault.scanner).length);
      return { decision: "allow", decided_by: "judge", code: "judge", reason: "scripted" };
    },
  };
  await using world = await setUp({ judge }, {
    instructions: "Anything.",
    deny: [{ prefix: "localhost/json", when: { json: { action: "delete" } } }],
  });
  const encodings = { identity: Buffer.from, gzip: gzipSync, br: brotliCompressSync };

  for (const size of [100, 100_000, 400_000]) {
    for (const [name, encode] of Object.entries(encodings)) {
      const bodies = ["read", "delete", CREDENTIALS[0].value, "other"].map((action) =>
        encode(padded(action, size, "word "))
      );
      const codes = [];
      for (const body of bodies) codes.push(await world.post("a", body, { headers: [["Content-Encoding", name]] }));

      assert.deepEqual(codes, [200, "rule", "leak", 200], `${size} ${name}`);
      assert.deepEqual(world.origin.requests.splice(0).map(({ body }) => body), [bodies[0], bodies[3]]);
      assert.deepEqual(judged.splice(0), [padded("other", size).length]);
      assert.ok(world.proxy.records.splice(0).every(({ body }) => body.startsWith('{"padding":"word word')));
    }
  }
  assert.deepEqual(world.proxy.warnings, []);
});

Deno.test("a GraphQL document gets one decision, whichever thread parses it", async () => {
  await using world = await setUp({}, {
    deny: [{ prefix: "localhost/json", when: { graphql: { operation: "mutation" } } }],
    mode: "observe",
    allow: [],
  });

  for (const fields of [10, 30_000]) {
    const send = (operation) => world.post("a", JSON.stringify({ query: `${operation} {${"a ".repeat(fields)}}` }));
    assert.deepEqual([await send("query"), await send("mutation")], [200, "rule"], `${fields}`);
  }
  assert.deepEqual(world.proxy.warnings, []);
});

Deno.test("small bodies that expand to millions of values are refused, while another agent is served", async () => {
  await using world = await setUp();
  const bomb = gzipSync(`[${"[{}],".repeat(1.6e6)}0]`);
  let refused = 0;

  const bombs = Array.from(
    { length: 8 },
    () => world.post("a", bomb, { headers: [["Content-Encoding", "gzip"]] }).finally(() => refused++),
  );
  assert.equal(await world.post("b", padded("read", 0)), 200);

  assert.ok(refused < 8);
  assert.deepEqual(new Set(await Promise.all(bombs)), new Set(["unreadable"]));
});

Deno.test("a large prompt does not wait for the heavy body of another agent", async () => {
  await using world = await setUp();
  const slow = gzipSync(`{"action":"${"\\u20ac%41".repeat(3 * MIB)}"}`);
  const flood = () => world.post("a", slow, { headers: [["Content-Encoding", "gzip"]] });
  const prompt = padded("read", 400_000);
  let [flooding, decided] = [true, 0];
  const floods = [1, 2].map(async () => {
    for (; flooding; decided++) await flood();
  });
  await eventually(() => decided > 0);
  await world.post("b", prompt);

  const before = decided;
  for (let count = 0; count < 8; count++) assert.equal(await world.post("b", prompt), 200);
  const overtaken = decided - before;
  flooding = false;
  await Promise.all(floods);

  assert.ok(overtaken < 7, `${overtaken}`);
});

Deno.test("one agent's step does not wait behind all of another's", async () => {
  const order = [];
  const work = async (agent) => {
    await turn(agent);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    order.push(agent);
  };
  const flood = async () => {
    for (let step = 0; step < 5; step++) await work("flood");
  };

  const flooding = Promise.all(Array.from({ length: 20 }, flood));
  await new Promise((resolve) => setTimeout(resolve));
  const before = order.length;
  await work("other");
  await flooding;

  assert.ok(before < 90 && order.indexOf("other") - before <= 2, `${before} ${order.indexOf("other")}`);
});

Deno.test("a socket that becomes ready is read within a few slices, though short steps fill every pass", async () => {
  using open = new DisposableStack();
  const server = open.adopt(createServer().listen(0, "127.0.0.1"), (server) => server.close());
  await once(server, "listening");
  const client = open.adopt(connect(server.address().port, "127.0.0.1"), (client) => client.destroy());
  const [[accepted]] = await Promise.all([once(server, "connection"), once(client, "connect")]);
  open.defer(() => accepted.destroy());

  for (let round = 0; round < 5; round++) {
    let [steps, read] = [0, false];
    accepted.once("data", () => read = true);
    for (client.write("a"); !read; steps++) {
      await turn("flood");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
      await new Promise(setImmediate);
    }
    assert.ok(steps <= 12, `${steps}`);
  }
});
