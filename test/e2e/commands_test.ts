import assert from "node:assert/strict";
import { join } from "node:path";
import { testAuthority } from "../support/certificates.ts";
import { COMMAND, crabtrap, ROOT, run, start, tempFolder, testWith } from "../support/command.ts";
import { startModel } from "../support/model.ts";
import { startOrigin } from "../support/origin.ts";
import { allowing, startProxy } from "../support/proxy.ts";

Deno.test("the policies that we ship pass their own tests", async () => {
  const { code, stdout } = await crabtrap(["check", "--policy", join(ROOT, "policies")]);
  assert.equal(code, 0, stdout);
  assert.match(stdout, /starter\.yaml is valid\. Tests: [1-9]\d* passed, 0 failed/);
});

Deno.test("check decides one request and says why", async () => {
  using folder = tempFolder();
  await using model = await startModel(() => "ALLOW");
  const policy = folder.write("bot.yaml", {
    instructions: "Be good.",
    deny: [{ name: "no admin", prefix: "a.test/admin" }],
  });
  const check = (...args) => crabtrap(["check", "--policy", policy, "--format", "json", ...args], { env: model.env });

  const denied = await check("GET", "https://A.TEST.:8443//Admin/");
  assert.deepEqual([denied.code, JSON.parse(denied.stdout).reason], [1, "Denied by the rule: no admin"]);
  const judged = await check("POST", "https://a.test/x", "-H", "X-Note: hi", "-d", `@${folder.write("body", "text")}`);
  assert.deepEqual([judged.code, JSON.parse(judged.stdout).decided_by], [0, "judge"]);
  assert.deepEqual([model.calls[0].shown.headers, model.calls[0].shown.body], [[[
    "Content-Type",
    "application/x-www-form-urlencoded",
  ], ["X-Note", "hi"]], "text"]);
});

Deno.test("a test that needs a judge is skipped without one, and fails under --strict", async () => {
  using folder = tempFolder();
  const policy = folder.write("bot.yaml", {
    instructions: "Be good.",
    tests: [{ request: "GET https://a.test/", expect: "deny" }],
  });

  const lenient = await crabtrap(["check", "--policy", policy], {
    env: { OPENAI_API_KEY: "the agent's own", OPENAI_BASE_URL: "http://127.0.0.1:1" },
  });
  const strict = await crabtrap(["check", "--policy", policy, "--strict"]);

  assert.deepEqual([lenient.code, strict.code], [0, 1]);
  assert.match(lenient.stdout, /0 passed, 0 failed, 1 skipped/);
});

testWith(["curl"], "run passes on stdin and the exit code, and ends with a summary", async () => {
  using folder = tempFolder();
  await using origin = await startOrigin();
  const script =
    `curl -s --data-binary @- ${origin.url}; curl -so /dev/null https://denied.test/; env | grep -i '^crabtrap\\|no_proxy'; exit 7`;

  const { code, stdout, stderr } = await crabtrap([
    "run",
    "--policy",
    folder.write("bot.yaml", allowing(origin)),
    "--",
    "sh",
    "-c",
    script,
  ], {
    stdin: "typed",
    env: { CRABTRAP_UPSTREAM_CA: testAuthority().certPath, NO_PROXY: "*" },
  });

  assert.deepEqual([code, stdout, `${origin.requests[0].body}`], [7, "helloCRABTRAP_UNDER_RUN=1\n", "typed"]);
  assert.match(stderr, /denied GET https:\/\/denied\.test\/[^]*1 allowed, 1 denied/);
});

Deno.test("run passes on a signal", async () => {
  using folder = tempFolder();
  const script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done";
  await using child = start([
    ...COMMAND,
    "run",
    "--policy",
    folder.write("bot.yaml", ""),
    "--home",
    folder.path,
    "--",
    "sh",
    "-c",
    script,
  ]);
  await child.printed(/ready/, "stdout");

  child.signal("SIGTERM");

  assert.equal((await child.exited).code, 9);
});

testWith(["curl"], "env sends a shell's clients through a running proxy, with a login", async () => {
  await using origin = await startOrigin();
  const [token, line] = (await crabtrap(["token"])).stdout.split("\n");
  await using proxy = await startProxy(`${line}\nmode: observe\nprivate: [localhost]`);

  const exports = await proxy.command(["env", "--proxy", proxy.url], {
    env: { ...proxy.env, CRABTRAP_AGENT_TOKEN: token },
  });
  const { stdout } = await run(["sh", "-c", `${exports.stdout}\ncurl -s ${origin.url}`], { env: { no_proxy: "*" } });

  assert.equal(stdout, "hello");
  assert.equal((await proxy.decisions(1))[0].decided_by, "observe");
});

Deno.test("check decides after what a job has read, and offers the change that lifts a denial", async () => {
  using folder = tempFolder();
  const policy = folder.write("agent.yaml", {
    allow: [{ prefix: "a.test" }],
    confine: [{ after: [{ prefix: "a.test/crm" }] }],
    tests: [{ request: "GET https://a.test/", after: "GET https://a.test/crm/1", expect: "deny" }],
  });
  const check = (...args) => crabtrap(["check", "--policy", policy, "--format", "json", ...args]);
  assert.equal((await check()).code, 0);
  const confined = JSON.parse((await check("GET", "https://a.test/", "--after", "GET https://a.test/crm")).stdout);
  assert.deepEqual([confined.code, confined.change], ["confined", undefined]);
  assert.equal((await check("GET", "https://a.test/", "--after", "GET https://a.test/other")).code, 2);
  const { change } = JSON.parse((await check("GET", "https://b.test/x")).stdout);
  assert.deepEqual(change, { allow: [{ exact: "https://b.test/x", methods: ["GET"] }] });
});
