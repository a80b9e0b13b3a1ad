import assert from "node:assert/strict";
import { eventually, jsonLines } from "../support/command.ts";
import { startOrigin } from "../support/origin.ts";
import { testOnBoth } from "../support/postgres.ts";
import { startProxy } from "../support/proxy.ts";

const LONG = JSON.stringify({ note: "word ".repeat(60_000), amount: 999999 });

async function asking(options) {
  const stack = new AsyncDisposableStack();
  const origin = stack.use(await startOrigin());
  const policy = { private: ["localhost"], ask: [{ prefix: `${origin.url}/refunds` }] };
  const proxy = stack.use(await startProxy(policy, { ...options, admin: true }));
  // A request is held for 25 s, of which a first start of the database must take none.
  await proxy.admin.call("/api/approvals");
  const post = (path, body, headers = {}, signal = undefined) =>
    proxy.fetch(origin.url + path, { method: "POST", body, headers, signal });
  const pending = () => eventually(async () => (await proxy.admin.call("/api/approvals")).json.approvals[0]);
  const answer = async ({ id }, verb = "approve") =>
    (await proxy.admin.call(`/api/approvals/${id.slice(-6)}/${verb}`, { method: "POST" })).json;
  return { origin, proxy, post, pending, answer, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

testOnBoth("a person can read all that they approve, and the record holds it", async (options) => {
  await using lab = await asking(options);
  const { proxy, post, pending, answer } = lab;

  const held = post("/refunds", LONG);
  const asked = await pending();
  const [listed] = jsonLines((await proxy.command(["approvals", "--format", "json"])).stdout);
  await answer(asked);
  assert.equal((await held).status, 200);

  const { request_id } = (await post("/other", LONG)).json;
  const body = JSON.stringify({ request_id, justification: "Needed." });
  await proxy.fetch("http://crabtrap.internal/appeal", { method: "POST", body });
  const appealed = await pending();
  assert.equal((await answer(appealed)).taken_at, null);
  assert.equal((await post("/other", LONG)).status, 200);

  const copies = [asked, listed, appealed, ...await proxy.records()];
  assert.deepEqual(copies.map(({ body, body_partial }) => body === LONG && !body_partial), Array(6).fill(true));

  const hidden = Array.from({ length: 300 }, (_, i) => ({ password: `${i}x7Qp`.padEnd(40, "k9Zr") }));
  assert.equal((await post("/refunds", JSON.stringify(hidden))).json.code, "unreadable");
  assert.equal((await post("/other", JSON.stringify(hidden))).json.appeal, undefined);
});

testOnBoth("an approval is for one account and one try, and says when the agent must try again", async (options) => {
  await using lab = await asking(options);
  const { origin, proxy, post, pending, answer } = lab;
  const refund = (account, signal) =>
    post("/refunds", "amount=5", { "stripe-account": account, "idempotency-key": crypto.randomUUID() }, signal);

  const leaving = new AbortController();
  const left = refund("acct_test", leaving.signal).catch(() => {});
  const first = await pending();
  leaving.abort();
  await Promise.all([left, proxy.decisions(1)]);
  assert.match((await proxy.command(["approve", first.id.slice(-8)])).stderr, /must send the same request again by/);

  const live = refund("acct_live");
  await answer(await pending(), "reject");
  assert.deepEqual([(await live).json.code, (await refund("acct_test")).status], ["rejected", 200]);

  const twins = [refund("acct_twin"), refund("acct_twin")];
  for (const _ of twins) await answer(await pending());
  assert.deepEqual((await Promise.all(twins)).map(({ status }) => status), [200, 200]);
  assert.equal(origin.requests.length, 3);
});

testOnBoth(
  "the largest body that a person may approve is sent and recorded, and no denial loses its record",
  async (options) => {
    await using lab = await asking(options);
    const large = "word ".repeat(7 * 2 ** 20 / 5);

    const held = lab.post("/refunds", large);
    await lab.answer(await lab.pending());
    const denials = [];
    for (const path of ["/other", "/refunds"]) {
      denials.push(
        (await lab.post(path, "a\x01aa".repeat(path === "/other" ? 2 ** 17 : 2 ** 20))).json,
      );
    }

    assert.deepEqual([(await held).status, ...denials.map(({ code, appeal }) => [code, appeal])], [200, [
      "no_rule",
      undefined,
    ], ["unreadable", undefined]]);
    assert.deepEqual((await lab.proxy.records()).map(({ body }) => body === large), [true, false, false]);
  },
);
