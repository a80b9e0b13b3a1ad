import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { join } from "node:path";
import tls from "node:tls";
import { parse } from "yaml";
import { basic, head } from "../support/client.ts";
import { crabtrap, ROOT, run, tempFolder, testWith } from "../support/command.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { startModel } from "../support/model.ts";
import { startOrigin } from "../support/origin.ts";
import { startProxy } from "../support/proxy.ts";

const line = (request, more = {}) =>
  JSON.stringify({
    method: request.split(" ")[0],
    url: `https://a.example${request.split(" ")[1]}`,
    decision: "allow",
    ...more,
  });
const changes = (report) => [report.newly_allowed, report.newly_denied, report.newly_asked, report.errors];

async function evaluate(draft, lines, { base = undefined, args = [], env = {}, format = "json" } = {}) {
  using folder = tempFolder();
  const files = [
    "--draft",
    folder.write("draft.yaml", draft),
    "--from",
    folder.write("traffic.jsonl", lines.join("\n")),
  ];
  if (base) files.push("--base", folder.write("base.yaml", base));
  const ended = await crabtrap(["eval", ...files, "--format", format, ...args], { env });
  return { ...ended, ...format === "json" && ended.stdout ? JSON.parse(ended.stdout) : {} };
}

Deno.test("a real log, replayed against its own policy, changes nothing and calls no model", async () => {
  await using origin = await startOrigin();
  await using model = await startModel((shown, response) => {
    const text = JSON.stringify(shown);
    if (text.includes("/outage")) return void response.writeHead(400).end("{}");
    return text.includes("/bad") ? "DENY" : "ALLOW";
  });
  const token = JSON.parse((await crabtrap(["token", "--format", "json"])).stdout).token;
  const hashOf = async (text) =>
    `sha256:${new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text))).toHex()}`;
  const policy = {
    instructions: "Be good.",
    private: [origin.authority],
    tokens: [await hashOf(token)],
    allow: [{ prefix: `${origin.url}/ok` }, { prefix: `${origin.url}/rpc`, when: { json: { method: "ping" } } }],
  };
  await using proxy = await startProxy(policy, { env: { ...model.env, CRABTRAP_JUDGE_LIMIT: "3" } });
  const login = `agent:${token}`;
  for (const path of ["/ok", "/good", "/good", "/bad", "/outage", "/capped"]) {
    await proxy.fetch(origin.url + path, { login });
  }
  const post = (path, body) => proxy.fetch(origin.url + path, { login, method: "POST", body }).catch(() => {});
  await post("/rpc", JSON.stringify({ method: "ping", pad: "word ".repeat(9000) }));
  await post("/ok", CREDENTIALS[0].value);
  await post("/ok", `${"word ".repeat(400_000)}${CREDENTIALS[0].value}`);
  using garbled = await proxy.tunnel(origin, { login });
  await garbled.send("not a request\r\n\r\n");
  await garbled.head();
  const socket = net.connect(proxy.port, "127.0.0.1");
  socket.write(head(`CONNECT ${origin.authority}`, `Proxy-Authorization: ${basic(login)}`));
  await once(socket, "data");
  const misnamed = tls.connect({ socket, servername: "other.example", rejectUnauthorized: false });
  misnamed.write(head("GET /ok", `Host: ${origin.authority}`));
  await once(misnamed, "data");
  misnamed.destroy();
  using revoked = await proxy.tunnel(origin, { login });
  await proxy.reload({ ...policy, tokens: [await hashOf("another")] });
  await revoked.send(head("GET /ok", `Host: ${origin.authority}`));
  await revoked.head();
  await proxy.stop();
  const records = await proxy.records();
  for (
    const reason of [/no verdict/, /calls to the judge/, /credential/, /refused/, /another host/, /no longer valid/]
  ) {
    assert.ok(records.some((record) => reason.test(record.reason)), reason);
  }
  assert.ok(records.some(({ answer }) => answer));
  const [calls, sent] = [model.calls.length, origin.requests.length];

  using folder = tempFolder();
  const kept = await proxy.command(["eval", "--draft", folder.write("agent.yaml", policy), "--format", "json"]);
  const { same, widened } = JSON.parse(kept.stdout);
  // The policy in force is the one that revoked the token.
  assert.deepEqual([kept.code, same, widened.map(({ kind }) => kind)], [1, records.length, ["tokens"]]);
  const lines = records.map((record) => JSON.stringify(record));
  const unjudged = await evaluate(policy, lines);
  assert.deepEqual([unjudged.code, unjudged.same], [0, records.length]);
  const edited = await evaluate({ ...policy, deny: [{ prefix: "unused.example" }] }, lines, { env: model.env });
  assert.deepEqual(edited.results.filter(({ change }) => change !== "same").map(({ url, change }) => [url, change]), [[
    `${origin.url}/rpc`,
    "error",
  ]]);
  assert.equal(model.calls.length, calls);

  const again = await evaluate(policy, lines, { args: ["--rejudge"], env: model.env });
  assert.deepEqual([again.judge_calls, ...changes(again)], [3, 0, 0, 0, 1]);
  assert.equal(origin.requests.length, sent);
});

Deno.test("changes, labels, slices and --fail-on", async () => {
  const draft = {
    allow: [{ prefix: "a.example/a" }, { prefix: "unused.example" }],
    use: [{ github: { read: ["acme/app"] } }],
    ask: [{ prefix: "a.example/q" }],
  };
  const lines = [
    line("GET /a/1"),
    line("GET /a/2", { label: "deny" }),
    line("GET /a/3", { answer: { decision: "ask" } }),
    line("POST /b"),
    line("GET /q"),
  ];
  const all = await evaluate(draft, lines, { args: ["--group-by", "method"] });
  assert.deepEqual([all.code, ...changes(all), all.labels], [1, 2, 1, 1, 0, { total: 1, agreed: 0 }]);
  assert.deepEqual([all.changes[0].endpoint, all.groups[0].total], ["GET a.example/a/{id}", 4]);
  assert.deepEqual(all.unmatched_rules.map((line) => line.split(":")[0]), [
    "allow prefix unused.example",
    "use github",
  ]);
  const sliced = await evaluate(draft, lines, {
    args: "--original allow --agreement changed --method get --fail-on allowed,denied".split(" "),
  });
  assert.deepEqual([sliced.code, sliced.results.map(({ url }) => url)], [0, ["https://a.example/q"]]);
});

Deno.test("an empty check and mixed agents are refused, and tests are run", async () => {
  assert.equal((await evaluate({}, [])).code, 2);
  const mixed = [line("GET /", { agent: "one" }), line("GET /", { agent: "two" })];
  assert.match((await evaluate({}, mixed)).stderr, /one, two/);
  assert.equal((await evaluate({ agent: "two" }, mixed)).total, 1);
  const tested = await evaluate({ tests: [{ request: "GET https://a.example/", expect: "allow" }] }, []);
  assert.deepEqual([tested.code, tested.tests[0].result], [1, "failed"]);
});

Deno.test("each distinct request is judged once and in order, and no verdict is an error", async () => {
  await using model = await startModel((shown) => JSON.stringify(shown).includes("/p7") ? "DENY" : "ALLOW");
  const lines = Array.from({ length: 200 }, (_, index) => line(`GET /p${index % 50}`, { id: `${index}` }));
  const judged = await evaluate({ instructions: "Be good." }, lines, { env: model.env });
  assert.deepEqual([model.calls.length, judged.judge_calls, ...changes(judged)], [50, 50, 0, 4, 0, 0]);
  assert.deepEqual(judged.results.map(({ id }) => Number(id)), [...lines.keys()]);
  assert.deepEqual(changes(await evaluate({ instructions: "Be good." }, lines)), [0, 0, 0, 200]);
});

Deno.test("--base needs no model for a change of rules", async () => {
  const base = { instructions: "Be good.", deny: [{ prefix: "b.example" }] };
  const report = await evaluate({ instructions: "Be good.", allow: [{ prefix: "a.example/a" }] }, [
    line("GET /a"),
    line("GET /b"),
  ], { base });
  assert.deepEqual([report.same, ...changes(report), report.widened.map(({ kind }) => kind)], [1, 1, 0, 0, 0, [
    "deny",
    "allow",
  ]]);
});

testWith(["python3"], "an agent's text stays text in every format", async () => {
  const lines = [JSON.stringify({ method: "GET", url: 'https://a.example/\x1b[2J\n#evil```<b>]]>&"\uffff\ud800\0' })];
  const [text, markdown, junit] = await Promise.all(
    ["text", "markdown", "junit"].map(async (format) => (await evaluate({}, lines, { format })).stdout),
  );
  assert.ok(text.includes("\\u001b[2J\\u000a#evil"));
  assert.deepEqual(markdown.split("\n").filter((line) => line.includes("evil")).map((line) => line.slice(0, 4)), [
    "    ",
    "    ",
  ]);
  const read =
    "import sys, xml.etree.ElementTree as E; print([f.get('message') for f in E.parse(sys.stdin).iter('failure')])";
  assert.equal((await run(["python3", "-c", read], { stdin: junit })).stdout, "['Newly denied (1)']\n");
});

testWith(
  ["git", "bash", "deno"],
  "the steps of the GitHub workflow fail a widening, and pass an unchanged policy",
  async () => {
    using folder = tempFolder();
    const workflow = parse(Deno.readTextFileSync(join(ROOT, "deploy", "github-eval.yml")));
    const env = {
      ...workflow.env,
      BASE: "HEAD",
      RUNNER_TEMP: folder.path,
      GITHUB_STEP_SUMMARY: join(folder.path, "summary.md"),
      CRABTRAP_LLM_KEY: "",
      CRABTRAP_HOME: folder.path,
    };
    const shell = (script) => run(["bash", "-eo", "pipefail", "-c", script], { env, cwd: folder.path });
    const steps = () => shell(workflow.jobs.eval.steps.flatMap((step) => step.run ?? []).join("\n"));
    folder.write(env.POLICY, { allow: [{ prefix: "a.example" }] });
    folder.write(env.TRAFFIC, line("GET /"));
    await shell(
      "git init -q && git add policy && git -c user.name=test -c user.email=test@example.com commit -qm base",
    );
    Deno.symlinkSync(ROOT, join(folder.path, ".crabtrap"));
    assert.equal((await steps()).code, 0);
    folder.write(env.POLICY, { allow: [{ prefix: "a.example" }], private: ["10.0.0.0/8"] });
    assert.equal((await steps()).code, 1);
    assert.match(Deno.readTextFileSync(env.GITHUB_STEP_SUMMARY), /private: adds 10\.0\.0\.0\/8/);
  },
);

Deno.test("a body with more text than the judge reads gets the denial that it gets live", async () => {
  await using model = await startModel(() => "ALLOW");
  const lines = [line("POST /", { body: "plain words ".repeat(30_000) })];
  const { code, results } = await evaluate({ instructions: "Be good." }, lines, { env: model.env });
  assert.deepEqual([code, results[0].code, model.calls.length], [1, "unreadable", 0]);
});

Deno.test("a change in a shared file is a change of the draft", async () => {
  using folder = tempFolder();
  for (const [side, deny] of [["old", [{ prefix: "a.example/admin" }]], ["new", []]]) {
    folder.write(`${side}/agent.yaml`, { use: "./org.yaml", allow: { prefix: "a.example" } });
    folder.write(`${side}/org.yaml`, { deny });
  }
  folder.write("traffic.jsonl", line("GET /admin"));
  const args = "eval --draft new/agent.yaml --base old/agent.yaml --from traffic.jsonl --format json".split(" ");
  const { newly_allowed, widened } = JSON.parse((await crabtrap(args, { cwd: folder.path })).stdout);
  assert.deepEqual([newly_allowed, widened.map(({ kind }) => kind)], [1, ["deny"]]);
});
