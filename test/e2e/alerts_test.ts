import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { openDatabase } from "../../src/db/database.ts";
import { head } from "../support/client.ts";
import { eventually, testUnless } from "../support/command.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { startModel } from "../support/model.ts";
import { startOrigin } from "../support/origin.ts";
import { freshDatabase, MISSING_SERVER, testOnBoth } from "../support/postgres.ts";
import { allowing, startProxy } from "../support/proxy.ts";
import { chunk } from "../support/wire.ts";

const policy = (origin) => ({
  ...allowing(origin),
  ask: [{ prefix: `${origin.url}/refunds` }],
  deny: [{ prefix: `${origin.url}/users` }],
});

/** `answer` gives the status of each delivery. */
async function startWebhook(answer = () => 200) {
  const events = new EventEmitter();
  const delivered = [];
  const server = await startOrigin({
    secure: false,
    async respond(_, response, body) {
      const status = await answer();
      response.writeHead(status).end();
      if (status === 200) events.emit("message", delivered.push(String(body)));
    },
  });
  async function received(pattern) {
    while (!delivered.some((text) => pattern.test(text))) await once(events, "message");
    return delivered.find((text) => pattern.test(text));
  }
  return { ...server, delivered, received, env: { CRABTRAP_WEBHOOK_URL: `${server.url}/s3cret` } };
}

testOnBoth("a failed digest is retried, survives a restart, and leaves out older history", async ({ home, env }) => {
  let status = 500;
  const retried = Promise.withResolvers();
  await using origin = await startOrigin();
  await using webhook = await startWebhook(() => (webhook.requests.length > 1 && retried.resolve(), status));
  await using before = await startProxy(policy(origin), { home, env });
  await before.fetch(`${origin.url}/users/1`);
  await before.stop();

  env = { ...env, ...webhook.env };
  await using first = await startProxy(policy(origin), { home, env });
  for (const id of [2, 3, 4]) await first.fetch(`${origin.url}/users/${id}`);
  await retried.promise;
  const { stderr } = await first.stop();
  assert.match(stderr, /Alerts wait for the webhook.*answered 500/);
  assert.doesNotMatch(stderr, /s3cret/);

  status = 200;
  await using _second = await startProxy(policy(origin), {
    home,
    env,
    args: ["--public-url", "https://dashboard.test"],
  });
  const digest = await webhook.received(/denied/);
  assert.match(digest, /3 × GET localhost\S+\/users\/\{id\} by agent/);
  assert.match(digest, /<https:\/\/dashboard\.test\/#\/requests\/[\w-]{36}\|.*#\/traffic\?decision=deny\|/);
});

testUnless(MISSING_SERVER, "two proxies send each approval once, and one digest a minute", async () => {
  await using database = await freshDatabase();
  await using origin = await startOrigin();
  // A slow answer leaves the other proxy time to send the same.
  await using webhook = await startWebhook(() => new Promise((resolve) => setTimeout(resolve, 1200, 200)));
  await using unwanted = await startOrigin({ secure: false });
  const env = {
    ...webhook.env,
    CRABTRAP_DATABASE_URL: database.url,
    ALL_PROXY: unwanted.url,
    DENO_NO_UPDATE_CHECK: "1",
  };
  await using one = await startProxy(policy(origin), { env });
  await using two = await startProxy(policy(origin), { env });

  for (const [name, proxy] of Object.entries({ one, two })) {
    await proxy.fetch(`${origin.url}/users/1`);
    await webhook.received(/denied/);
    const held = proxy.fetch(`${origin.url}/refunds/${name}`);
    const [, id] = (await webhook.received(new RegExp(`refunds/${name}`))).match(/Id: ([\w-]+)/);
    await proxy.command(["approve", id]);
    assert.equal((await held).status, 200);
  }
  await Promise.all([one.stop(), two.stop()]);

  assert.deepEqual(webhook.requests.map(({ body }) => JSON.parse(body).text), [
    "crabtrap: 1 request denied",
    "crabtrap: 1 request waiting for approval",
    "crabtrap: 1 request waiting for approval",
  ]);
  assert.equal(unwanted.sockets.length, 0);
});

Deno.test("an agent past judge_denials raises an alert of its own, and a quiet denial raises none", async () => {
  await using webhook = await startWebhook();
  await using model = await startModel(() => "DENY");
  await using proxy = await startProxy({
    instructions: "Be good.",
    judge_denials: "1/hour",
    deny: [{ prefix: "http://telemetry.test", quiet: true }],
  }, { env: { ...webhook.env, ...model.env } });

  for (const url of ["telemetry.test/", "a.test/1", "a.test/2"]) await proxy.fetch(`http://${url}`);

  assert.match(await webhook.received(/too many denials/), /judge_denials.*agent/);
  assert.doesNotMatch(await webhook.received(/requests? denied/), /telemetry/);
});

testOnBoth("a request that is denied long after it was allowed is in a digest, once", async ({ home, env }) => {
  await using webhook = await startWebhook();
  await using origin = await startOrigin();
  await using proxy = await startProxy(allowing(origin), { home, env: { ...env, ...webhook.env } });
  using client = await proxy.tunnel(origin);
  await client.send(head("PUT /upload", `Host: ${origin.authority}`, "Transfer-Encoding: chunked") + chunk("words "));
  await using database = await openDatabase({ home, databaseUrl: env.CRABTRAP_DATABASE_URL || undefined });
  await eventually(async () => (await database.sql`select from crabtrap.alerts where position > 0`).length > 0);

  await client.send(chunk(`${CREDENTIALS[0].value} and more`));

  assert.match(await webhook.received(/denied/), /1 × PUT localhost\S+\/upload/);
});
