import assert from "node:assert/strict";
import { basic, head } from "../support/client.ts";
import { crabtrap, tempFolder } from "../support/command.ts";
import { completion, startModel } from "../support/model.ts";
import { startOrigin } from "../support/origin.ts";
import { allowing, startProxy } from "../support/proxy.ts";

const newToken = async () => JSON.parse((await crabtrap(["token", "--format", "json"])).stdout);

Deno.test("rules decide what they match, the judge decides the rest, and audit shows it all", async () => {
  await using origin = await startOrigin();
  await using model = await startModel(({ body }) => body.includes("close") ? "DENY" : "ALLOW");
  await using proxy = await startProxy({
    instructions: "May comment.",
    allow: [{ prefix: origin.url, methods: ["GET"] }],
    deny: [{ prefix: `${origin.url}/admin` }],
    private: [origin.authority],
  }, { env: model.env });
  const headers = { authorization: "Bearer hunter2-hunter2" };

  const read = await proxy.fetch(`${origin.url}/issues`, { headers });
  const admin = await proxy.fetch(`${origin.url}/admin`);
  const comment = await proxy.fetch(`${origin.url}/issues`, { method: "POST", body: 'say "hi"', headers });
  const close = await proxy.fetch(`${origin.url}/issues`, { method: "POST", body: "close" });

  assert.deepEqual([read.text, admin.status, comment.status, close.status], ["hello", 403, 200, 403]);
  assert.deepEqual(origin.requests.map(({ method, body }) => `${method} ${body}`), ["GET ", 'POST say "hi"']);
  assert.equal(origin.requests[0].headers.authorization, headers.authorization);
  assert.equal(origin.sockets.length, 1);
  assert.match(model.calls[0].messages[0].content, /May comment\./);
  assert.equal(model.calls[0].shown.body, 'say "hi"');

  const records = await proxy.records();
  assert.deepEqual(records.map(({ decision, decided_by }) => `${decision} ${decided_by}`), [
    "allow rule",
    "deny rule",
    "allow judge",
    "deny judge",
  ]);
  assert.deepEqual({ ...close.json, appeal: typeof close.json.appeal, message: typeof close.json.message }, {
    message: "string",
    appeal: "string",
    error: "denied_by_crabtrap",
    code: "judge",
    reason: "scripted",
    decided_by: "judge",
    request_id: records[3].id,
  });
  assert.doesNotMatch(JSON.stringify([records, model.calls]), /hunter2/);
});

Deno.test("without a verdict there is no request", async () => {
  await using origin = await startOrigin();
  await using model = await startModel(({ url }, response) =>
    url.endsWith("down") ? void response.writeHead(500).end() : completion("Sure!")
  );
  await using proxy = await startProxy({ instructions: "Anything.", private: [origin.authority] }, { env: model.env });

  const down = await proxy.fetch(`${origin.url}/down`);
  const garbled = await proxy.fetch(`${origin.url}/garbled`);

  assert.deepEqual([down.status, down.json.decided_by, down.headers.has("retry-after")], [503, "fallback", true]);
  assert.deepEqual([garbled.status, garbled.json.decided_by], [403, "fallback"]);
  assert.deepEqual(origin.sockets, []);
});

Deno.test("each agent gets its own policy, and a revoked token stops working inside an open tunnel", async () => {
  await using origin = await startOrigin();
  const [first, second, third] = await Promise.all([newToken(), newToken(), newToken()]);
  await using proxy = await startProxy({ ...allowing(origin), tokens: [first.hash] }, {
    others: { other: { tokens: [second.hash] } },
  });
  const get = head("GET /", `Host: ${origin.authority}`);

  using stranger = await proxy.connect();
  for (const login of [`agent:${second.token}`, `other:${first.token}`, "agent:"]) {
    assert.equal(
      (await stranger.ask(head(`CONNECT ${origin.authority}`, `Proxy-Authorization: ${basic(login)}`))).status,
      407,
    );
  }
  assert.equal((await proxy.fetch(origin.url, { login: `other:${second.token}` })).status, 403);
  using tunnel = await proxy.tunnel(origin, { login: `agent:${first.token}` });
  assert.equal((await tunnel.ask(get)).status, 200);

  await proxy.reload({ ...allowing(origin), tokens: [third.hash] });

  assert.match((await tunnel.ask(get)).body, /no longer valid/);
  assert.equal(origin.requests.length, 1);
});

Deno.test("SIGHUP loads a good file, and keeps the old policy over a bad one", async () => {
  await using origin = await startOrigin();
  await using proxy = await startProxy({});
  assert.equal((await proxy.fetch(origin.url)).status, 403);

  await proxy.reload(allowing(origin));
  assert.equal((await proxy.fetch(origin.url)).status, 200);

  assert.match(await proxy.reload("alow: []"), /agent\.yaml:1: unknown key "alow"/);
  assert.equal((await proxy.fetch(origin.url)).status, 200);
});

Deno.test("SIGTERM lets a request finish, and its record is whole", async () => {
  const arrived = Promise.withResolvers();
  await using origin = await startOrigin({ respond: (_, response) => arrived.resolve(response) });
  await using proxy = await startProxy(allowing(origin));
  using tunnel = await proxy.tunnel(origin);
  await tunnel.send(head("GET /", `Host: ${origin.authority}`));
  const response = await arrived.promise;

  const stopped = proxy.stop();
  await proxy.process.printed(/Stopping/);
  response.end("late");

  assert.equal((await tunnel.response()).body, "late");
  assert.equal((await stopped).code, 0);
  assert.deepEqual((await proxy.records()).map(({ status }) => status), [200]);
});

Deno.test("a mistake gets one sentence and exit code 2", async () => {
  using folder = tempFolder();
  await using busy = await startOrigin();
  const good = folder.write("good.yaml", "");
  const serve = (
    ...args
  ) => ["serve", "--policy", good, ...args[0] === "--listen" ? [] : ["--listen", "127.0.0.1:0"], ...args];
  const mistakes = [
    [["serve", "--policy", folder.write("bad.yaml", "allow: [")], /bad\.yaml:1: this is not valid YAML/],
    [["serve", "--policy", "missing.yaml"], /Cannot read the policy missing\.yaml: No such file/],
    [serve("--listen", `127.0.0.1:${busy.port}`), /the port is in use/],
    [serve("--admin", `127.0.0.1:${busy.port}`), /the port is in use. Choose another with --admin/],
    [serve("--listen", "nonsense"), /--listen takes host:port/],
    [serve("--listen", "0.0.0.0:0"), /needs tokens/],
    [serve("--policy", folder.write("second.yaml", "")), /needs tokens/],
    [serve("--upstream-ca", good), /holds no PEM certificate/],
    [serve("--nonsense"), /unknown option '--nonsense'/],
    [["run", "--policy", good, "--", "no-such-program"], /Cannot run no-such-program/],
    [["run", "--policy", good, "--policy", good, "--", "true"], /--policy is given twice/],
    [["audit", "--home", folder.path, "--home", folder.path], /--home is given twice/],
    [["check", "--policy", good, "GET"], /a method and a whole URL/],
  ];
  await Promise.all(mistakes.map(async ([args, message]) => {
    const { code, stderr } = await crabtrap(args);
    assert.match(stderr, message);
    assert.deepEqual([code, stderr.trim().split("\n").length], [2, 1], stderr);
  }));
});
