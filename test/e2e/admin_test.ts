import assert from "node:assert/strict";
import { head, RawClient } from "../support/client.ts";
import { startModel } from "../support/model.ts";
import { startOrigin } from "../support/origin.ts";
import { ruling } from "../support/policy.ts";
import { testOnBoth } from "../support/postgres.ts";
import { allowing, startProxy } from "../support/proxy.ts";

async function finished(admin, id) {
  while (true) {
    const { json } = await admin.call(`/api/evals/${id}`);
    if (json.status !== "running") return json;
  }
}

testOnBoth("the API lists, pages, shows, streams, labels and replays what was logged", async ({ home, env }) => {
  await using origin = await startOrigin();
  await using model = await startModel(() => "DENY");
  const policy = {
    instructions: "Be good.",
    allow: [{ prefix: origin.url, methods: ["GET"] }],
    private: ["localhost"],
  };
  await using proxy = await startProxy(policy, { admin: true, home, env: { ...env, ...model.env } });
  const { call, url, token } = proxy.admin;
  for (const path of ["/a", "/b", "/c"]) await proxy.fetch(origin.url + path);

  const first = (await call("/api/requests?limit=2")).json;
  const second = (await call(`/api/requests?limit=2&cursor=${first.next}`)).json;
  assert.deepEqual([...first.requests, ...second.requests].map(({ url }) => url.slice(-1)), ["c", "b", "a"]);
  assert.equal(second.next, null);

  const stream = await fetch(`${url}/api/requests/stream?decision=deny`, {
    headers: { authorization: `Bearer ${token}` },
  });
  let events = "";
  for await (const text of stream.body.pipeThrough(new TextDecoderStream())) {
    if (events === "") await proxy.fetch(`${origin.url}/Post`, { method: "POST", body: "words" });
    if ((events += text).includes("event: request")) break;
  }
  const { id } = JSON.parse(events.match(/event: request\ndata: (.*)/)[1]);
  assert.deepEqual((await call("/api/requests?url=post")).json.requests.map((request) => request.id), [id]);

  await call(`/api/requests/${id}/label`, { method: "PUT", body: { label: "allow" } });
  const full = (await call(`/api/requests/${id}`)).json;
  assert.deepEqual([full.label, full.judge_saw], ["allow", [model.calls[0].shown]]);
  const draft = `private: [localhost]\nallow:\n${full.as_rule}tests:\n${full.as_test}`;
  assert.equal(await ruling(draft, `POST ${full.url}`), "allow");

  const run = await finished(proxy.admin, (await call("/api/evals", { method: "POST", body: { draft } })).json.id);
  assert.deepEqual([run.status, run.summary.newly_denied, run.summary.tests[0].result], ["done", 3, "passed"]);
  assert.equal((await call(`/api/evals/${run.id}/results?agreement=changed&url=/b`)).json.results.length, 1);
  assert.equal((await call("/api/stats?since=1h")).json.requests, 4);
  const { text } = await call("/metrics");
  assert.match(text, /^crabtrap_decisions_total\{agent="agent",decision="allow",decided_by="rule"\} 3$/m);
  assert.match(
    text,
    /^crabtrap_judge_seconds_count\{agent="agent"\} 1$[^]*kind="completion"\} 20$[^]*breaker_open 0$/m,
  );
  assert.equal((await proxy.stop()).code, 0);
});

Deno.test("an eval can be cancelled", async () => {
  const asked = Promise.withResolvers();
  const answer = Promise.withResolvers();
  await using model = await startModel(() => asked.resolve() ?? answer.promise);
  await using proxy = await startProxy({}, { admin: true, env: model.env });
  await proxy.fetch("https://a.test/");
  const { json: { id } } = await proxy.admin.call("/api/evals", {
    method: "POST",
    body: { draft: "instructions: Be good.\ntests: [{ request: GET https://a.test/x, expect: deny }]" },
  });
  await asked.promise;

  await proxy.admin.call(`/api/evals/${id}/cancel`, { method: "POST" });
  answer.resolve("ALLOW");

  assert.equal((await finished(proxy.admin, id)).status, "stopped");
});

Deno.test("errors name the bad parameter, and the description covers the routes", async () => {
  await using proxy = await startProxy({}, { admin: true });
  const { call } = proxy.admin;

  for (const query of ["since=soon", "decision=maybe", "limit=0", "cursor=x", "decison=deny"]) {
    const { status, json } = await call(`/api/requests?${query}`);
    assert.deepEqual([status, json.parameter, json.message.startsWith(json.parameter)], [
      400,
      query.split("=")[0],
      true,
    ]);
  }
  assert.match(
    (await call("/api/evals", { method: "POST", body: { draft: "alow: []" } })).json.message,
    /draft\.yaml:1: unknown key/,
  );
  const { paths } = (await call("/api/openapi.json")).json;
  assert.ok(paths["/api/requests"].get.parameters.some(({ name }) => name === "cursor"));
  assert.deepEqual(paths["/api/requests/{id}/label"].put.requestBody.content["application/json"].schema.required, [
    "label",
  ]);
});

Deno.test("a reload through the API takes a good file, and names the line of a bad one", async () => {
  await using origin = await startOrigin();
  await using proxy = await startProxy({}, { admin: true });
  const [{ file }] = (await proxy.admin.call("/api/agents")).json.agents;
  const reload = (text) =>
    Deno.writeTextFile(file, text).then(() => proxy.admin.call("/api/reload", { method: "POST" }));

  assert.equal((await reload(JSON.stringify(allowing(origin)))).json.agents[0].rules.length, 1);
  const bad = await reload("alow: []");

  assert.deepEqual([bad.status, /agent\.yaml:1/.test(bad.json.message), (await proxy.fetch(origin.url)).status], [
    400,
    true,
    200,
  ]);
});

Deno.test("a login is always needed, the link works once, and other sites and the agent are kept out", async () => {
  await using proxy = await startProxy({ mode: "observe", private: ["localhost"] }, { admin: true });
  const { call, loginLink, url, token } = proxy.admin;
  const statusOf = async (path, options) => (await call(path, { token: null, ...options })).status;

  assert.deepEqual(
    await Promise.all(
      ["/healthz", "/readyz", "/metrics", "/api/requests", "/api/nothing"].map((path) => statusOf(path)),
    ),
    [200, 200, 401, 401, 401],
  );
  assert.equal(await statusOf("/api/me", { token: "wrong" }), 401);
  const visit = async () => (await call(loginLink.slice(url.length), { token: null })).headers;
  const [cookie, ...traits] = (await visit()).get("set-cookie").split("; ");
  assert.ok(traits.includes("HttpOnly") && traits.includes("SameSite=Strict"));
  assert.equal((await visit()).get("set-cookie"), null);
  assert.match((await call("/")).headers.get("content-security-policy"), /default-src 'none'/);

  const change = (path, headers) =>
    statusOf(path, { method: "POST", headers: { cookie, "content-type": "application/json", ...headers } });
  for (
    const headers of [{ "content-type": "text/plain" }, { origin: "http://127.0.0.1:1" }, {
      "sec-fetch-site": "same-site",
    }]
  ) {
    assert.equal(await change("/api/reload", headers), 403);
  }
  assert.deepEqual([await change("/api/logout", { origin: url }), await change("/api/reload")], [200, 401]);
  assert.match(
    (await proxy.fetch(`${url}/api/me`, { headers: { authorization: `Bearer ${token}` } })).json.reason,
    /own ports/,
  );
});

Deno.test("a POST may have no length or come in chunks, and is bounded either way", async () => {
  await using proxy = await startProxy({}, { admin: true });
  const { url, token } = proxy.admin;
  async function statusOf(path, field = "Accept: */*", body = "") {
    using client = await RawClient.connect(Number(new URL(url).port));
    client.send(head(`POST ${path}`, "Host: localhost", `Authorization: Bearer ${token}`, field) + body).catch(
      () => {},
    );
    return (await client.head()).status;
  }
  const chunked = (text) => ["Transfer-Encoding: chunked", `${text.length.toString(16)}\r\n${text}\r\n0\r\n\r\n`];
  const large = " ".repeat(4 * 2 ** 20 + 1);

  assert.equal(await statusOf("/api/logout"), 200);
  assert.equal(await statusOf("/login", ...chunked(JSON.stringify({ token }))), 200);
  assert.equal(await statusOf("/login", ...chunked(large)), 413);
  assert.equal(await statusOf("/login", `Content-Length: ${large.length}`, large), 413);
});
