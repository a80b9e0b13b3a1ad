import assert from "node:assert/strict";
import { tokenHash } from "../../src/policy/tokens.ts";
import { basic } from "../support/client.ts";
import { eventually } from "../support/command.ts";
import { codeOf, FRAMINGS } from "../support/framings.ts";
import { startInProcess } from "../support/in_process.ts";
import { startOrigin } from "../support/origin.ts";
import { handshake } from "../support/websocket.ts";

const SWITCHED = "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n";
const OPEN = { allow: [{ prefix: "http://crm.test" }, { prefix: "http://paste.test" }], tokens: [tokenHash("t")] };
const CONFINING = { ...OPEN, confine: [{ after: [OPEN.allow[0]], only: [OPEN.allow[0]] }] };

/** Its origin takes any WebSocket, and keeps the answers to `/v1/messages` waiting. */
async function setUp(policy) {
  const stack = new AsyncDisposableStack();
  const waiting = [];
  const respond = ({ url }, response) => url === "/v1/messages" ? waiting.push(response) : response.end();
  const origin = stack.use(await startOrigin({ secure: false, respond }));
  origin.server.on("upgrade", (_, socket) => socket.write(SWITCHED));
  const names = { "crm.test": ["93.184.216.34"], "paste.test": ["93.184.216.34"] };
  const proxy = stack.use(await startInProcess(policy, { names, route: () => origin.port }));
  return {
    proxy,
    waiting,
    post: async (url, more) =>
      codeOf(await FRAMINGS.whole(proxy.port, { method: "POST", url, login: "agent:t", ...more })),
    async openSocket(path = "/") {
      const client = stack.use(await proxy.connect());
      const request = handshake({ authority: "crm.test" }, `Proxy-Authorization: ${basic("agent:t")}`);
      await client.send(request.replace("GET /", `GET http://crm.test${path}`));
      assert.equal((await client.head()).status, 101);
    },
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

const isConfined = async (world) => await world.post("http://paste.test/") === "confined";

Deno.test("a stream that is open when a reload puts it under `after` confines its job", async () => {
  await using world = await setUp(OPEN);
  await world.openSocket();

  await world.proxy.reload(CONFINING);

  assert.ok(await eventually(() => isConfined(world)));
});

for (const kind of ["socket", "response"]) {
  Deno.test(`a reset does not free a job whose ${kind} still reads`, async () => {
    await using world = await setUp(CONFINING);
    const answered = kind === "socket" ? await world.openSocket() : world.post("http://crm.test/v1/messages");
    await eventually(() => kind === "socket" || world.waiting.length > 0);
    const { jobs } = world.proxy.services;
    const job = jobs.of("agent");

    await jobs.log.append(job.id, { reset: true });

    await eventually(() => job.state.resets === 1 && job.state.reads.length === 1);
    assert.ok(await isConfined(world));
    world.waiting[0]?.end();
    await answered;
  });
}

Deno.test("a reload that allows them still cuts none of many large calls", async () => {
  const policy = { ...OPEN, allow: [{ prefix: "http://crm.test/v1/messages", when: { hosted: "none" } }] };
  const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: "some words ".repeat(20_000) }] });
  await using world = await setUp(policy);
  const calls = [];
  while (calls.length < 40) {
    calls.push(world.post("http://crm.test/v1/messages", { headers: [["Content-Type", "application/json"]], body }));
    await eventually(() => world.waiting.length === calls.length);
  }

  await world.proxy.reload({ ...policy, deny: [{ prefix: "other.test" }] });
  assert.equal(await world.post("http://paste.test/"), "no_rule");
  for (const response of world.waiting) response.end();

  assert.deepEqual(new Set(await Promise.all(calls)), new Set([200]));
});

Deno.test("a socket is cut where a reload changes how its messages are treated, and says why", async () => {
  Deno.env.set("REVIEW_TEST_KEY", "a-value-of-no-known-format");
  const secret = (host) => ({ ...OPEN, secrets: { REVIEW_TEST_KEY: { hosts: [host] } } });
  const changes = [
    [secret("crm.test"), OPEN, /withdrew/],
    [OPEN, secret("crm.test"), /withdrew/],
    [OPEN, { ...OPEN, allow: [{ ...OPEN.allow[0], when: { hosted: "none" } }] }, /withdrew/],
    [OPEN, { ...OPEN, confine: [{ after: [OPEN.allow[1]], only: [OPEN.allow[1]] }] }, /withdrew/],
    [OPEN, { ...OPEN, tokens: [tokenHash("another")] }, /token.*no longer valid/],
    [OPEN, secret("paste.test")],
  ];
  for (const [before, after, why] of changes) {
    await using world = await setUp(before);
    await world.openSocket("/v1/responses");

    await world.proxy.reload(after);

    if (why) assert.match(await eventually(() => world.proxy.records[0].error), why);
    else assert.deepEqual([await world.post("http://crm.test/"), world.proxy.records[0].error], [200, undefined]);
  }
});
