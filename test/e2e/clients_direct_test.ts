/** Clients that ignore the proxy variables, or cannot trust a CA by one, work unchanged in the sandbox. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { WebSocketServer } from "ws";
import { startNamedOrigin } from "../clients/names.ts";
import { testWithPython } from "../clients/through_run.ts";
import { sandboxTest, stage, testAsEach } from "../sandbox/stage.ts";
import { findProgram, testUnless } from "../support/command.ts";
import { startRawOrigin } from "../support/origin.ts";
import { freePort } from "../support/ports.ts";

const PATH = Deno.env.get("PATH");
const DIRECT = "env -i /usr/bin/curl -sS";

/** Runs a script with only this origin allowed. Every request that the origin gets must have been decided. */
async function caught(origin, script, { env = {}, stageOf = stage } = {}) {
  using here = stageOf({ allow: [{ prefix: origin.url }] });
  const { code, stdout, stderr } = await here.run(script, { env: { ...origin.env, ...env } });
  assert.equal(code, 0, stdout + stderr);
  assert.match(stderr, new RegExp(`crabtrap: ${origin.requests.length || 1} allowed, 0 denied`));
  return stdout;
}

testAsEach(["python3"], "with no variable at all, Python makes an HTTPS request", async (stageOf) => {
  await using origin = await startNamedOrigin("api.example.test");
  const script = `import urllib.request as r; print(r.urlopen("${origin.url}").read().decode())`;

  assert.equal(await caught(origin, `env -i /usr/bin/python3 -c '${script}'`, { stageOf }), "hello\n");
});

sandboxTest(
  ["curl"],
  "plain HTTP, a port that a rule names, and an address that is written out are caught",
  async () => {
    await using plain = await startNamedOrigin("a.example.test", { secure: false });
    await using ported = await startNamedOrigin("a.example.test", { port: 8443 });
    await using named = await startNamedOrigin("b.example.test");

    assert.equal(await caught(plain, `${DIRECT} ${plain.url}`), "hello");
    assert.equal(await caught(ported, `${DIRECT} ${ported.url}`), "hello");
    assert.equal(await caught(named, `${DIRECT} --resolve b.example.test:443:192.0.2.1 ${named.url}`), "hello");
  },
);

sandboxTest(
  ["curl"],
  "a direct request that no rule allows is denied and logged, and other ports are closed",
  async () => {
    await using origin = await startNamedOrigin("api.example.test");
    using here = stage();
    const script = `${DIRECT} -o /dev/null -w '%{http_code} ' ${origin.url}/x; ${DIRECT} ${origin.url}:8443; echo $?`;

    assert.equal(await here.inside(script, { env: origin.env }), "403 7\n");
    assert.deepEqual((await here.records()).map(({ url, code }) => [url, code]), [[`${origin.url}/x`, "no_rule"]]);
    assert.deepEqual(origin.requests, []);
  },
);

const PYTHON = {
  aiohttp: `import aiohttp, asyncio
async def main():
    async with aiohttp.ClientSession() as session, session.get(url) as response: print(await response.text())
asyncio.run(main())`,
  googleapiclient: `from googleapiclient.http import build_http, HttpRequest
print(HttpRequest(build_http(), lambda _, body: body.decode(), url).execute())`,
};
for (const [module, program] of Object.entries(PYTHON)) {
  testWithPython([module], `Python's ${module} works unchanged`, async () => {
    await using origin = await startNamedOrigin("api.example.test");

    assert.equal(await caught(origin, `python3 -c 'url = "${origin.url}"\n${program}'`, { env: { PATH } }), "hello\n");
  });
}

/** These are installed beside Yarn. */
const yarn = findProgram("yarn");
const NODE_PATH = yarn && join(dirname(yarn), "../lib/node_modules");
const testWithNode = (module, name, body) =>
  testUnless(yarn && existsSync(join(NODE_PATH, module)) ? undefined : `npm's ${module}, beside yarn`, name, body);

testWithNode("axios", "axios works unchanged, over HTTPS and HTTP", async () => {
  for (const secure of [true, false]) {
    await using origin = await startNamedOrigin("api.example.test", { secure });
    const script = `node -e 'require("axios").get("${origin.url}/a").then(({ data }) => console.log(data))'`;

    assert.equal(await caught(origin, script, { env: { PATH, NODE_PATH } }), "hello\n");
  }
});

testWithNode("ws", "ws works unchanged", async () => {
  await using origin = await startNamedOrigin("api.example.test");
  new WebSocketServer({ server: origin.server }).on("connection", (socket) => socket.send("hello"));
  const script = `node -e 'const socket = new (require("ws"))("wss://api.example.test");
    socket.on("message", (data) => { console.log(String(data)); socket.close() })'`;

  assert.equal(await caught(origin, script, { env: { PATH, NODE_PATH } }), "hello\n");
});

testAsEach(
  ["python3"],
  "a passthrough port of the host is reached by plain TCP, though it speaks first",
  async (stage) => {
    await using server = await startRawOrigin((socket) => socket.end("220 ready\n"));
    using here = stage({ private: [server.authority], passthrough: [server.authority] });
    const script = `import socket; print(socket.create_connection(("localhost", ${server.port})).recv(99).decode())`;

    assert.equal(await here.inside(`python3 -c '${script}'`), "220 ready\n\n");
  },
);

const database = URL.parse(Deno.env.get("CRABTRAP_TEST_DATABASE_URL") ?? "");
testUnless(
  database && findProgram("psql") ? undefined : "Postgres",
  "psql reaches a listed port, and is logged",
  async () => {
    const place = `localhost:${database.port}`;
    using listed = stage({ private: [place], passthrough: [place] });
    using unlisted = stage();
    const script = `psql -h localhost -p ${database.port} -U ${database.username} -Atc 'select 6 * 7'`;

    assert.equal(await listed.inside(script), "42\n");
    assert.deepEqual((await listed.records()).map(({ method, decision }) => [method, decision]), [[
      "CONNECT",
      "allow",
    ]]);
    assert.equal((await unlisted.run(script)).code, 2);
  },
);

testAsEach(["python3", "curl"], "the command reaches its own server by the machine's name", async (stage) => {
  using here = stage({}, { "project/page": "own " });
  const url = `http://$(hostname):${freePort()}`;

  const { stdout, stderr } = await here.run(`url=${url}; python3 -m http.server \${url##*:} >/dev/null 2>&1 &
    until ${DIRECT} $url/page 2>/dev/null; do sleep 0.05; done; curl -s $url/page`);

  assert.equal(stdout, "own own ");
  assert.match(stderr, /0 allowed, 0 denied/);
});

sandboxTest(["curl"], "a key in the environment or in .env works as a placeholder, at its issuer alone", async () => {
  const key = `sk-ant-api03-${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6uX9".repeat(2)}`;
  await using issuer = await startNamedOrigin("api.anthropic.com");
  await using other = await startNamedOrigin("other.example.test");
  const policy = { allow: [{ prefix: issuer.url }, { prefix: other.url }] };
  using plain = stage(policy);
  using withFile = stage(policy, { "project/.env": `KEY=${key}\n` });
  using listed = stage({ ...policy, sandbox: { keys: { KEY: ["other.example.test"], UNSET: ["a.test"] } } });
  const send = (origin) => `curl -so /dev/null -H "x-api-key: $KEY" ${origin.url}; echo $KEY`;

  const shown = [
    await plain.inside(send(issuer), { env: { ...issuer.env, KEY: key } }),
    await withFile.inside(`. ./.env; ${send(issuer)}`, { env: issuer.env }),
    await plain.inside(send(other), { env: { ...other.env, KEY: key } }),
  ];
  assert.ok(other.requests.every(({ headers }) => headers["x-api-key"] !== key));
  shown.push(await listed.inside(send(other), { env: { ...other.env, KEY: "of-no-known-format" } }));

  assert.deepEqual(issuer.requests.map(({ headers }) => headers["x-api-key"]), [key, key]);
  assert.equal(other.requests.at(-1).headers["x-api-key"], "of-no-known-format");
  assert.ok(shown.every((text) => text.length > 9 && !text.includes(key) && !text.includes("of-no-known-format")));
});
