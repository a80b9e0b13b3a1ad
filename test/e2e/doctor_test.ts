import assert from "node:assert/strict";
import { connect } from "node:net";
import { logged, opening } from "../audit/records.ts";
import { testAuthority } from "../support/certificates.ts";
import { crabtrap, eventually, jsonLines, tempFolder, testUnless } from "../support/command.ts";
import { completion, startModel } from "../support/model.ts";
import { startOrigin, startRawOrigin } from "../support/origin.ts";
import { MISSING_INITDB, startPostgres } from "../support/postgres.ts";
import { allowing, startProxy } from "../support/proxy.ts";

/** Runs with a database that hangs up, which spares the embedded one's first start. */
async function findings(env, options = {}) {
  await using database = await startRawOrigin((socket) =>
    socket.once("data", () => socket.end("E\0\0\0\x0aMno\0\0\0"))
  );
  const url = `postgres://user:hunter2@127.0.0.1:${database.port}/audit`;
  const result = await crabtrap(["doctor", "--format", "json", "--database-url", url], { env, ...options });
  return { ...result, ...Object.fromEntries(jsonLines(result.stdout).map((line) => [line.check, line])) };
}

Deno.test("doctor passes on a new machine, without a judge and with one", async () => {
  using home = tempFolder();
  await using model = await startModel();

  const without = await crabtrap(["doctor"], { home: home.path });
  assert.match(without.stdout, /^ok +ca .*\nok +journal .*\nok +database .*\nskipped judge .*--llm-url.*\n$/);
  assert.equal(without.code, 0);

  const judged = await crabtrap(["doctor"], { home: home.path, env: model.env });
  assert.match(judged.stdout, /^ok +judge +scripted gave a verdict/m);
  assert.equal(judged.code, 0);
  assert.equal(model.calls.length, 1);
});

Deno.test("doctor gives the mend for each failure, and no secret", async () => {
  using home = tempFolder();
  home.write("ca.pem", "damaged");
  home.write("journal", "a file in the folder's place");
  await using model = await startModel((_, response) => void response.writeHead(401).end('{"error":"sk-secret"}'));

  const found = await findings({ ...model.env, CRABTRAP_LLM_KEY: "sk-secret" }, { home: home.path });

  assert.equal(found.code, 1);
  const mends = { ca: /ca init --force/, journal: /--home/, database: /--database-url/, judge: /CRABTRAP_LLM_KEY/ };
  for (const [check, mend] of Object.entries(mends)) {
    assert.equal(found[check].result, "failed");
    assert.match(found[check].detail, mend);
  }
  assert.doesNotMatch(found.stdout + found.stderr, /sk-secret|hunter2/);
});

Deno.test("the agent's own variables do not reach the judge's call", async () => {
  await using model = await startModel();
  await using decoy = await startOrigin({ secure: false, host: "127.0.0.1" });
  const set = (names, value) => Object.fromEntries(names.map((name) => [name, value]));

  const { judge, stderr } = await findings({
    ...model.env,
    ...set(["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY", "OPENAI_BASE_URL"], decoy.url),
    ...set(["OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"], "agents-own"),
    OPENAI_CUSTOM_HEADERS: "X-Team: agents-own\nnot a name: agents-own",
    OPENAI_LOG: "debug",
  });

  assert.equal(judge.result, "ok");
  assert.equal(stderr, "");
  assert.equal(decoy.sockets.length, 0);
  assert.doesNotMatch(JSON.stringify(model.calls), /agents-own/);
});

Deno.test("the judge is reached through the parent proxy, and trusted by --upstream-ca", async () => {
  const reply = JSON.stringify(completion('{"reason":"scripted","decision":"ALLOW"}'));
  await using model = await startOrigin({ host: "judge.test", respond: (_, response) => response.end(reply) });
  await using parent = await startOrigin({ secure: false, host: "127.0.0.1" });
  const tunnels = [];
  parent.server.on("connect", ({ url, headers }, socket) => {
    tunnels.push([url, atob(headers["proxy-authorization"].slice("Basic ".length))]);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(model.port, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  const env = {
    CRABTRAP_LLM_URL: `${model.url}/v1`,
    CRABTRAP_UPSTREAM_PROXY: `http://me:p%40ss@${parent.authority}`,
    NO_PROXY: "*",
  };

  assert.match((await findings(env)).judge.detail, /certificate.*--upstream-ca/);
  assert.equal((await findings({ ...env, CRABTRAP_UPSTREAM_CA: testAuthority().certPath })).judge.result, "ok");
  assert.deepEqual(tunnels.at(-1), [model.authority, "me:p@ss"]);
  assert.equal(model.requests.length, 1);
});

testUnless(MISSING_INITDB, "doctor and /readyz report records that are not loaded, in any folder", async () => {
  using server = startPostgres();
  await using origin = await startOrigin();
  await using proxy = await startProxy(allowing(origin), { env: { CRABTRAP_DATABASE_URL: server.url }, admin: true });
  const doctor = async () =>
    Object.fromEntries(
      jsonLines((await proxy.command(["doctor", "--format", "json"])).stdout).map((line) => [line.check, line]),
    );
  const warnings = async () => (await proxy.admin.call("/readyz")).json.warnings ?? [];
  assert.equal((await doctor()).proxy.result, "ok");

  server.stop();
  await proxy.fetch(origin.url);
  await logged({ home: proxy.home }, [opening()]);
  await eventually(async () => (await warnings()).length === 2);
  const found = await doctor();
  assert.deepEqual([found.proxy.result, found.backlog.result], ["failed", "failed"]);
  assert.match(found.backlog.detail, /wait for the embedded database/);

  server.start();
  await eventually(async () => (await warnings()).join() === "records wait for another database");
});
