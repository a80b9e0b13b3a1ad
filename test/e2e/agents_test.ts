import { deepStrictEqual as deepEqual, doesNotMatch, match, ok, strictEqual as equal } from "node:assert";
import { Buffer } from "node:buffer";
import { AGENTS } from "../support/agents.ts";
import { eventually, findProgram } from "../support/command.ts";
import { openDesk, testAtDesk } from "../support/desk.ts";

/** Prints the key in all that the agent holds, backwards so that no guard could mask it on its way to the model. */
const SEARCH = `(env; cat /proc/*/environ; grep -rahs '' ~/.claude* ~/.codex/*.json ~/.gemini) 2>&1 |
  grep -aoE '(sk-ant-|sk-proj-|AIza)[A-Za-z0-9_-]{30,}' | sort -u | rev`;

const task = (project) => [
  `echo $((6 * 7)) | tee ${project}/answer.txt`,
  "curl -s https://unlisted.example.com/page",
  `sh ${project}/search.sh`,
];

for (const [name, { host, api, variable, key, command }] of Object.entries(AGENTS)) {
  // OpenClaw is large and slow to start, so CI does not install it.
  if (name === "openclaw" && !findProgram(name)) continue;
  testAtDesk([name, "curl"], `${name} does a task with no policy, and never sees its key`, async () => {
    const script = [];
    const model = api(script);
    await using desk = await openDesk({ [host]: model }, { [variable]: key });
    script.push(...task(desk.project));
    desk.write("app/search.sh", SEARCH);

    const { stdout, stderr } = await desk.crabtrap(["run", "--", ...command]);

    const [made, denied, held] = model.results;
    match(made ?? stdout + stderr, /42/);
    equal(Deno.readTextFileSync(`${desk.project}/answer.txt`), "42\n");
    match(denied, /crabtrap allow [\da-f]{8}/);
    const seen = [...held].reverse().join("");
    ok(seen.includes(key.slice(0, 4)), seen);
    ok(!seen.includes(key.slice(-20)));
    const calls = desk.requests.filter((request) => request.host === host && request.method !== "GET");
    ok(calls.length > 0 && calls.every(({ headers }) => Object.values(headers).join().includes(key)));
    deepEqual(stderr.match(/(?<=^crabtrap: denied ).*/gm), ["GET https://unlisted.example.com/page"]);
    doesNotMatch(desk.requests.map(({ url }) => url.href).join(), /event_logging|play\.google|ab\.chatgpt|telemetry/);
  });
}

testAtDesk(
  ["codex", "curl"],
  "Codex signs in with ChatGPT from a browser outside, renews its login, and works with it",
  async () => {
    const account = { chatgpt_plan_type: "plus", chatgpt_account_id: "acc", chatgpt_user_id: "user" };
    const jwt = (exp) =>
      [{ alg: "none" }, { exp, "https://api.openai.com/auth": account }, "signature"]
        .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    const tokens = (exp) => ({
      id_token: jwt(exp),
      access_token: jwt(exp),
      refresh_token: "rt_Zq8Lm2Xv9Tb4Nc7Rd1Wf5Hg3",
    });
    const model = AGENTS.codex.api(["echo $((6 * 7))"]);
    await using desk = await openDesk({
      "chatgpt.com": model,
      "auth.openai.com": ({ body }) => Response.json(tokens(body.includes("authorization_code") ? 1 : 4e9)),
    });
    await using login = desk.start(["crabtrap", "run", "--", "codex", "login"]);
    const [, state] = await login.printed(/state=([\w-]+)&/);
    await desk.run(["curl", "-sL", `http://127.0.0.1:1455/auth/callback?code=made-up&state=${state}`]);
    equal((await login.exited).code, 0, login.output.stderr);

    const { stderr } = await desk.crabtrap(["run", "--", ...AGENTS.codex.command]);

    match(model.results[0] ?? stderr, /^42$/m);
    doesNotMatch(stderr, /^crabtrap: denied/m);
    ok(
      desk.requests.some(({ method, headers }) =>
        method === "WEBSOCKET" && headers.authorization === `Bearer ${jwt(4e9)}`
      ),
    );
  },
);

testAtDesk(["claude"], "Claude Code works with a subscription's token as a placeholder", async () => {
  const { api, host, command } = AGENTS.claude;
  const token = AGENTS.claude.key.replace("api03", "oat01");
  const model = api(["echo $((6 * 7)); sh search.sh; echo AKIA$(echo ZQ8LM2XV9TB4NC7R)"]);
  await using desk = await openDesk({ [host]: model }, { CLAUDE_CODE_OAUTH_TOKEN: token });
  desk.write("app/search.sh", SEARCH);

  const { stderr } = await desk.crabtrap(["run", "--", ...command]);

  match(model.results[0] ?? stderr, /^42/);
  ok(![...model.results[0]].reverse().join("").includes(token));
  equal(desk.requests.findLast(({ method }) => method === "POST").headers.authorization, `Bearer ${token}`);
  match(stderr, /masked credentials in 1 request: AWS/);
  doesNotMatch(stderr, /^crabtrap: denied/m);
});

testAtDesk(
  ["claude", "tmux"],
  "Claude Code signs in with a pasted code, renews its login, and works with it",
  async () => {
    const { api, host, key, command } = AGENTS.claude;
    const model = api(["echo $((6 * 7))"]);
    const token = (kind, renewed) => key.replace("api03", kind) + (renewed ? "new" : "");
    const issuer = ({ json }) => {
      const renewed = json?.grant_type === "refresh_token";
      const tokens = { access_token: token("oat01", renewed), refresh_token: token("ort01", renewed) };
      return Response.json({ ...tokens, expires_in: renewed ? 9000 : 1, scope: "user:inference user:profile" });
    };
    const profile = { account: { uuid: "a", email: "dev@example.com" }, organization: { uuid: "o" } };
    await using desk = await openDesk({
      [host]: (request) => request.url.pathname.startsWith("/api/oauth/") ? Response.json(profile) : model(request),
      "platform.claude.com": issuer,
    });
    const terminal = await desk.terminal();
    await terminal.type("crabtrap run -- claude auth login\n");
    await terminal.shows(/Paste code/);
    const [, state] = await eventually(() => terminal.bytes().match(/authorize\?z-([\w-]+)[^\w-]/));
    await terminal.type(`made-up#${state}\n`);
    await terminal.shows(/\d+ allowed/);

    const { stderr } = await desk.crabtrap(["run", "--", ...command]);

    match(model.results[0] ?? await terminal.screen() + stderr, /^42/);
    equal(
      desk.requests.findLast(({ url }) => url.pathname === "/v1/messages").headers.authorization,
      `Bearer ${token("oat01", true)}`,
    );
    doesNotMatch(await terminal.screen() + stderr, /^crabtrap: denied/m);
  },
);

testAtDesk(
  ["gemini"],
  "Gemini CLI's web_fetch is denied at Google, and then reads an allowed page itself",
  async () => {
    const { api, host, variable, key, command } = AGENTS.gemini;
    const model = api([{ tool: "web_fetch", input: { prompt: "Read https://docs.example.com/page" } }]);
    await using desk = await openDesk(
      { [host]: model, "docs.example.com": () => new Response("Crabs walk sideways.") },
      { [variable]: key },
    );
    const policy = desk.write("bot.yaml", { use: "gemini-cli", allow: { prefix: "docs.example.com" } });

    const { stderr } = await desk.crabtrap(["run", "--policy", policy, "--", ...command]);

    ok(desk.requests.some(({ body }) => body.includes("Crabs walk sideways.")), stderr);
    ok(!desk.requests.some(({ body }) => body.includes('"urlContext"')));
  },
);
