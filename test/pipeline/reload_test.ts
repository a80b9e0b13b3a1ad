import assert from "node:assert/strict";
import { Approvals } from "../../src/pipeline/approvals.ts";
import { tokenHash } from "../../src/policy/tokens.ts";
import { eventually } from "../support/command.ts";
import { codeOf, FRAMINGS } from "../support/framings.ts";
import { startInProcess } from "../support/in_process.ts";
import { startPlainOrigin } from "../support/origin.ts";

const JUDGED = { instructions: "Anything.", private: ["inner.test"], tokens: [tokenHash("t")] };
const REQUEST = { method: "POST", url: "http://inner.test/x", body: "text", login: "agent:t" };

/** A proxy whose judge, DNS and approver each keep a request waiting until `release`, if `waitsAt` names them. */
async function setUp(policy, waitsAt) {
  const stack = new AsyncDisposableStack();
  const origin = stack.use(await startPlainOrigin());
  const { promise: released, resolve: release } = Promise.withResolvers();
  const arrivals = [];
  const arrive = (stage) => arrivals.push(stage) && stage === waitsAt && released;
  const judge = {
    async decide() {
      await arrive("judge");
      return { decision: "allow", decided_by: "judge", code: "judge", reason: "scripted" };
    },
  };
  const store = {
    async takeReply() {
      await arrive("person");
      return { state: "approved", decided_by: "ann", id: "1" };
    },
  };
  const names = {
    get "inner.test"() {
      return Promise.resolve(arrive("DNS")).then(() => ["10.0.0.7"]);
    },
  };
  const approvals = new Approvals({ store, key: new Uint8Array(32), mayHaveAppeals: () => false });
  const proxy = stack.use(await startInProcess(policy, { judge, approvals, names, route: () => origin.port }));
  return {
    origin,
    proxy,
    arrivals,
    /** Sends the request, reloads while it waits, and returns its code or status. */
    async reloadDuring(send, next, request = REQUEST) {
      const response = send(proxy.port, request);
      await eventually(() => arrivals.includes(waitsAt));
      await proxy.reload(next);
      release();
      return codeOf(await response);
    },
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

const policyFor = (waitsAt) => waitsAt === "person" ? { ...JUDGED, ask: [{ prefix: "inner.test" }] } : JUDGED;

for (const waitsAt of ["judge", "person", "DNS"]) {
  Deno.test(`a request that waits for ${waitsAt} gets the denial of a policy that is loaded meanwhile`, async () => {
    const changes = [
      [{ deny: [{ prefix: "inner.test" }] }, "rule"],
      [{ private: [] }, "private_address"],
      [{ tokens: [tokenHash("another")] }, "revoked"],
    ];
    for (const [change, code] of changes) {
      for (const [framing, send] of Object.entries(FRAMINGS)) {
        await using world = await setUp(policyFor(waitsAt), waitsAt);

        assert.equal(await world.reloadDuring(send, { ...policyFor(waitsAt), ...change }), code, framing);

        const [record] = await eventually(() => world.proxy.records[0]?.status && world.proxy.records);
        assert.deepEqual([record.decision, record.code, world.proxy.dialled], ["deny", code, []], framing);
      }
    }
  });

  Deno.test(`a reload that still allows a request that waits for ${waitsAt} asks nobody twice`, async () => {
    for (const send of Object.values(FRAMINGS)) {
      const policy = { ...policyFor(waitsAt), limit: "1/day" };
      await using world = await setUp(policy, waitsAt);

      assert.equal(await world.reloadDuring(send, { ...policy, deny: [{ prefix: "other.test" }] }), 200);

      assert.equal(world.arrivals.filter((stage) => stage !== "DNS").length, 1);
      assert.deepEqual(world.origin.requests.map(({ body }) => `${body}`), ["text"]);
      assert.equal(codeOf(await send(world.proxy.port, REQUEST)), "limit");
    }
  });
}

Deno.test("a request that a person approves after a reload during its dial has that in its record", async () => {
  await using world = await setUp(JUDGED, "DNS");

  assert.equal(await world.reloadDuring(FRAMINGS.whole, policyFor("person")), 200);

  const { code, policy_hash, notes } = await eventually(() => world.proxy.records.find(({ notes }) => notes?.again));
  assert.deepEqual([code, notes.again.answer.decision, notes.again.rule, notes.again.policy_hash === policy_hash], [
    "approved",
    "ask",
    "prefix inner.test",
    false,
  ]);
});

Deno.test("a reload while the origin answers leaves the record its notes", async () => {
  const { promise: reloaded, resolve } = Promise.withResolvers();
  let asked = false;
  await using origin = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async () => {
    asked = true;
    await reloaded;
    return new Response("done");
  });
  const policy = { allow: [{ prefix: "http://inner.test" }], private: ["inner.test"] };
  const network = { names: { "inner.test": ["10.0.0.7"] }, route: () => origin.addr.port };
  await using proxy = await startInProcess(policy, network);

  const response = FRAMINGS.whole(proxy.port, { ...REQUEST, login: undefined });
  await eventually(() => asked);
  await proxy.reload({ ...policy, deny: [{ prefix: "other.test" }] });
  resolve();

  assert.equal(codeOf(await response), 200);
  const { notes } = await eventually(() => proxy.records.find((record) => "duration_ms" in record));
  assert.deepEqual(notes, { addresses: ["10.0.0.7"] });
});

Deno.test("a secret that is added while a request waits is guarded at once", async () => {
  Deno.env.set("RELOAD_TEST_KEY", "a-value-of-no-known-format");
  await using world = await setUp(JUDGED, "DNS");
  const next = { ...JUDGED, secrets: { RELOAD_TEST_KEY: { hosts: ["elsewhere.test"] } } };

  const code = await world.reloadDuring(FRAMINGS.chunked, next, { ...REQUEST, body: "a-value-of-no-known-format" });

  assert.deepEqual([code, world.origin.requests], ["leak", []]);
});

Deno.test("a request that was pending is not counted against its limit", async () => {
  await using origin = await startPlainOrigin();
  const replies = [undefined, { state: "approved", decided_by: "ann", id: "1" }];
  const store = { takeReply: () => Promise.resolve(replies.shift()), ask: (_, { id }) => Promise.resolve(id) };
  const approvals = new Approvals({ store, key: new Uint8Array(32), waiting() {} }, 0);
  const policy = { ask: [{ prefix: origin.url, limit: "1/day" }], private: [origin.authority] };
  await using proxy = await startInProcess(policy, { approvals });
  const send = async () => codeOf(await FRAMINGS.whole(proxy.port, { method: "POST", url: origin.url }));

  assert.deepEqual([await send(), await send(), await send()], ["pending", 200, "limit"]);
  assert.equal(origin.requests.length, 1);
});
