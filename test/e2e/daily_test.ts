import { deepStrictEqual as deepEqual, doesNotMatch, match, ok, strictEqual as equal } from "node:assert";
import { Buffer } from "node:buffer";
import { AGENTS, passClaudeWelcome } from "../support/agents.ts";
import { eventually, jsonLines } from "../support/command.ts";
import { openDesk, testAtDesk } from "../support/desk.ts";

const hello = () => new Response("hello");
/** Asks for a page until it gets it. */
const insisting = (url) => ["sh", "-c", `until curl -sf ${url}; do echo denied; sleep 0.3; done`];

testAtDesk(["claude", "tmux"], "Claude Code starts for the first time, and allow --last mends its denial", async () => {
  const { api, host, variable, key } = AGENTS.claude;
  const allowed = Promise.withResolvers();
  const fetching = "curl -s https://docs.example.com/api";
  const model = api([fetching, () => allowed.promise.then(() => fetching)]);
  await using desk = await openDesk({
    [host]: model,
    "platform.claude.com": () => Response.json({}),
    "docs.example.com": hello,
  }, { [variable]: key });
  desk.write(".claude/CLAUDE.md", "Always answer in Latin.");
  const terminal = await desk.terminal();

  await terminal.type("crabtrap run -- claude --permission-mode default --allowedTools Bash\n");
  await passClaudeWelcome(terminal);
  await terminal.type("Go");
  await terminal.shows(/❯.Go/);
  await terminal.press("Enter");
  await eventually(() => model.results.length === 1);
  match(model.results[0], /denied_by_crabtrap/);
  const mended = await desk.crabtrap(["allow", "--last"]);
  allowed.resolve();
  await terminal.shows(/All done/);
  await terminal.press("C-c", "C-c");
  await terminal.shows(/\d+ allowed, \d+ denied/);

  match(mended.stdout, /docs\.example\.com\/api/, mended.stderr);
  equal(model.results[1], "hello");
  match(await terminal.screen(), /1 allowed since/);
  doesNotMatch(await terminal.screen(), /^crabtrap: denied|Reloaded/m);
  ok(desk.requests.some(({ body }) => body.includes("Always answer in Latin.")));
});

testAtDesk(["curl", "tmux"], "under a full-screen command, a denial is sent as a notification", async () => {
  await using desk = await openDesk();
  const terminal = await desk.terminal();
  const script = "stty raw; curl -s https://docs.example.com/api; sleep 600";

  await terminal.type(`crabtrap run --policy ${desk.write("p.yaml", { allow: [] })} -- sh -c '${script}'\n`);

  ok(await eventually(() => terminal.bytes().includes("\x1b]9;crabtrap: denied GET https://docs.example.com/api")));
});

testAtDesk(
  ["curl", "tmux"],
  "a denial from before the command takes the screen is sent as a notification then",
  async () => {
    await using desk = await openDesk();
    const terminal = await desk.terminal();
    const script = "curl -so /dev/null https://docs.example.com/api; echo asked $?; read key; stty raw; sleep 600";

    await terminal.type(`crabtrap run --policy ${desk.write("p.yaml", { allow: [] })} -- sh -c '${script}'\n`);
    await terminal.shows(/asked 0/);
    await terminal.press("Enter");

    ok(await eventually(() => terminal.bytes().includes("\x1b]9;crabtrap: denied GET https://docs.example.com/api")));
  },
);

testAtDesk([], "an agent's preset shows it your instructions read-only, and not your login", async () => {
  await using desk = await openDesk();
  const instructions = desk.write(".claude/CLAUDE.md", "Be brief.");
  desk.write(".claude/.credentials.json", { token: "planted" });
  const script = "echo x >> ~/.claude/CLAUDE.md; cat ~/.claude/.cred* ~/.claude/CLAUDE.md";

  const { stdout } = await desk.crabtrap([
    "run",
    "--policy",
    desk.write("p.yaml", { use: "claude-code" }),
    "--",
    "sh",
    "-c",
    script,
  ]);

  deepEqual([stdout, Deno.readTextFileSync(instructions)], ["Be brief.", "Be brief."]);
});

testAtDesk(["curl"], "allow keeps a policy's comments, and neither it nor reload works from inside", async () => {
  await using desk = await openDesk({ "docs.example.com": hello });
  const written = "# Ours.\ndeny:\n  - prefix: docs.example.com/admin # Never.\n";
  const policy = desk.write("app/bot.yaml", written);
  const script = `curl -s https://docs.example.com/admin >&2; echo $CRABTRAP_UNDER_RUN
    find ~ /tmp /run -type s -name 'proxy-*' -print 2>/dev/null; echo 'allow: []' >> bot.yaml || echo refused`;
  equal((await desk.crabtrap(["run", "--policy", policy, "--", "sh", "-c", script])).stdout, "1\nrefused\n");
  equal((await desk.crabtrap(["allow", "--last"], { env: { CRABTRAP_UNDER_RUN: "1" } })).code, 2);
  const refused = await desk.crabtrap(["allow", "--last", "--format", "json"]);
  deepEqual([refused.code, JSON.parse(refused.stdout).applied], [1, false]);

  await using agent = desk.start([
    "crabtrap",
    "run",
    "--policy",
    policy,
    "--",
    ...insisting("https://docs.example.com/api"),
  ]);
  await agent.printed(/denied/, "stdout");
  const tried = JSON.parse((await desk.crabtrap(["allow", "--last", "--dry-run", "--format", "json"])).stdout);
  equal(Deno.readTextFileSync(policy), written);
  const allowed = await desk.crabtrap(["allow", tried.id.slice(-6)]);

  equal(allowed.code, 0, allowed.stderr);
  match((await agent.exited).stdout, /hello$/);
  equal(Deno.readTextFileSync(policy), written + allowed.stdout);
});

testAtDesk(["curl"], "reload reaches every run and serve, and a bad file changes nothing", async () => {
  await using desk = await openDesk({ "docs.example.com": hello });
  const [shared, policy] = [desk.write("org.yaml", {}), desk.write("bot.yaml", { use: "./org.yaml" })];
  const starting = (...args) => desk.start(["crabtrap", ...args]);
  await using killed = starting("serve", "--policy", policy, "--listen", "0", "--admin", "off");
  await using server = starting("serve", "--policy", desk.write("other.yaml", {}), "--admin", "off");
  await using agent = starting("run", "--policy", policy, "--", ...insisting("https://docs.example.com/"));
  await Promise.all([killed.printed(/Listening/), server.printed(/Listening/), agent.printed(/denied/, "stdout")]);
  await killed[Symbol.asyncDispose]();

  Deno.writeTextFileSync(shared, "allow:\n  - prefx: docs.example.com");
  const bad = await desk.crabtrap(["reload"]);
  Deno.writeTextFileSync(shared, "allow:\n  - prefix: docs.example.com");
  const good = await desk.crabtrap(["reload", "--format", "json"]);

  equal(bad.code, 2);
  match(bad.stderr, /org\.yaml:2: unknown key/);
  deepEqual([good.code, jsonLines(good.stdout).map(({ agent }) => agent).sort()], [0, ["bot", "other"]]);
  match((await agent.exited).stdout, /hello$/);
});

testAtDesk(["npm"], "a package from an unlisted registry is mended with the preset", async () => {
  const packument = ({ url }) =>
    Response.json({
      name: url.pathname.slice(1),
      "dist-tags": { latest: "1.0.0" },
      versions: { "1.0.0": { version: "1.0.0" } },
    });
  await using desk = await openDesk({ "mirror.example.com": packument });
  const viewing = (name) =>
    desk.crabtrap(["run", "--", "npm", "view", "--registry", "https://mirror.example.com", name, "version"]);

  const [, id] = (await viewing("@acme/tiny")).stderr.match(/To allow it: crabtrap allow (\w+)/);
  const { stdout } = await desk.crabtrap(["allow", id, "--format", "json"]);

  deepEqual(JSON.parse(stdout).change, { use: [{ npm: { hosts: ["mirror.example.com"] } }] });
  equal((await viewing("other")).stdout, "1.0.0\n");
});

testAtDesk(["curl", "tmux"], "an approval rings under a full-screen command, and dashboard shows it", async () => {
  await using desk = await openDesk({ "bank.example.com": hello }, { CRABTRAP_ADMIN_TOKEN: "made-up-admin-token" });
  const policy = desk.write("bot.yaml", { ask: { prefix: "bank.example.com" } });
  await using dashboard = desk.start(["crabtrap", "dashboard"]);
  await dashboard.printed(/Dashboard: http/);
  const api = async (path) =>
    (await desk.run(["curl", "-sH", "Authorization: Bearer made-up-admin-token", `127.0.0.1:8081/api/${path}`])).stdout;
  const terminal = await desk.terminal();

  const fullScreen = "stty -icanon; clear; until curl -sf https://bank.example.com/pay; do :; done; stty icanon";
  await terminal.type(`crabtrap run --policy ${policy} -- sh -c '${fullScreen}'\n`);
  const [, id] = await eventually(() => terminal.bytes().match(/\]9;[^\n]*crabtrap approve ([\da-f-]+)/));
  equal((await terminal.screen()).trim(), "");
  // Nor does anything move the cursor or erase, once the command has cleared the screen.
  equal((await desk.crabtrap(["reload"])).code, 0);
  // deno-lint-ignore no-control-regex
  doesNotMatch(terminal.bytes().split("\x1b[3J").at(-1), /\x1b\[/);
  match(await api("approvals"), /bank\.example\.com\/pay/);
  match(await api("agents"), /"bot"/);
  await desk.crabtrap(["approve", id]);

  await terminal.shows(/hello[^]*1 allowed/);
  match(await api("requests"), /bank\.example\.com\/pay/);
});

testAtDesk(
  ["git"],
  "git logs in with a placeholder, from an SSH remote too, and with gh's login once that is lent",
  async () => {
    const token = "ghp_Zq8Lm2Xv9Tb4Nc7Rd1Wf5Hg3Jk6Ps0YaUe7B";
    const forge = ({ headers }) =>
      headers.authorization === `Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`
        ? new Response(`${"a".repeat(40)}\trefs/heads/main\n`)
        : new Response("", { status: 401, headers: { "WWW-Authenticate": 'Basic realm="git"' } });
    await using desk = await openDesk({ "github.com": forge }, { GITHUB_TOKEN: token });
    await desk.run(["sh", "-c", "git init -q; git remote add origin git@github.com:acme/app.git"]);

    const { stdout, stderr } = await desk.crabtrap(["run", "--", "git", "ls-remote", "origin", "main"]);

    match(stdout, /refs\/heads\/main/, stderr);
    match(stderr, /github: \{write: \[acme\/app\]/);

    Deno.chmodSync(desk.write("bin/gh", `#!/bin/sh\necho ${token}`), 0o755);
    const env = { GITHUB_TOKEN: "", PATH: `${desk.home}/bin:${desk.path}` };
    const listing = () => desk.crabtrap(["run", "--", "sh", "-c", "git ls-remote origin main"], { env });
    const unlent = await listing();
    equal(unlent.stdout, "");
    const [file] = unlent.stderr.match(/^\/.*\.yaml$/m);
    Deno.writeTextFileSync(file, Deno.readTextFileSync(file).replace("# secrets", "secrets"));
    match((await listing()).stdout, /refs\/heads\/main/);
  },
);

testAtDesk(
  ["curl"],
  "allow opens a model API by its preset and a hosted tool by its name, and eval sees through both",
  async () => {
    await using desk = await openDesk({ "api.anthropic.com": hello });
    const policy = desk.write("bot.yaml", "");
    const calling = async (tools) => {
      desk.write("app/call.json", { messages: [{ content: "Longer than a record keeps. ".repeat(2000) }], tools });
      const curl = ["curl", "-sf", "--json", "@call.json", "https://api.anthropic.com/v1/messages"];
      return (await desk.crabtrap(["run", "--policy", policy, "--", ...curl])).stdout === "hello";
    };
    const allowing = async () =>
      JSON.parse((await desk.crabtrap(["allow", "--last", "--format", "json"])).stdout).change;
    const [search, fetching] = [[{ type: "web_search_20250305" }], [{ type: "web_fetch_20250910" }]];

    equal(await calling([]), false);
    deepEqual(await allowing(), { use: ["anthropic"] });
    const since = new Date().toISOString();
    deepEqual([await calling([]), await calling(search)], [true, false]);
    const before = desk.write("before.yaml", `agent: bot\n${Deno.readTextFileSync(policy)}`);
    const replaying = (draft) => desk.crabtrap(["eval", "--draft", draft, "--since", since]);
    const same = await replaying(before);
    equal(same.code, 0, same.stdout);
    await allowing();
    equal((await replaying(policy)).code, 1);
    deepEqual([await calling(search), await calling(fetching)], [true, false]);
  },
);
