import {
  deepStrictEqual as deepEqual,
  doesNotMatch,
  match,
  notStrictEqual as notEqual,
  ok,
  strictEqual as equal,
} from "node:assert";
import { existsSync } from "node:fs";
import { parse } from "yaml";
import { proposeWithPresets } from "../../src/decide/propose_preset.ts";
import { offerFor } from "../../src/presets/offer.ts";
import { agentName } from "../../src/presets/own_policy.ts";
import { readRemote } from "../../src/presets/remote.ts";
import { openDesk, testAtDesk } from "../support/desk.ts";
import { policyOf } from "../support/policy.ts";

async function drafted(desk, options = {}) {
  const { stderr } = await desk.crabtrap(["run", "--", "true"], options);
  const [file] = stderr.match(/^\/.*\.yaml$/m) ?? [stderr];
  return { file, stderr, policy: parse(Deno.readTextFileSync(file)) };
}

testAtDesk(
  ["git", "npm", "python3", "go"],
  "a draft has your registries and keys, and nothing of a stranger's folder runs",
  async () => {
    await using desk = await openDesk({}, {
      OPENAI_API_KEY: "made-up-key-of-no-format",
      GOPROXY: "https://go.example.com,direct",
      GOSUMDB: "off",
    });
    // Not ~/.npmrc, where Deno would look for the registry of crabtrap's own sources.
    const npmrc = desk.write(
      "npmrc",
      "registry=https://me:hunter2@npm.example.com/all/\n@acme:registry=http://localhost:4873\n",
    );
    desk.write(".config/pip/pip.conf", "[global]\nindex-url = https://pip.example.com/root/simple\n");
    desk.write(
      ".cargo/config.toml",
      '[source.crates-io]\nreplace-with = "m"\n[source.m]\nregistry = "sparse+https://cargo.example.com/index/"\n',
    );
    desk.write(".cargo/registry/index/cargo.example.com-0123abcd/config.json", {
      dl: "https://dl.example.com/{crate}",
    });
    desk.write(
      ".m2/settings.xml",
      "<settings><!-- <url>https://old.example.com</url> --><mirror><url>https://mvn.example.com/m2</url></mirror></settings>",
    );

    const mark = `${desk.home}/ran`;
    const planted = (name) => Deno.chmodSync(desk.write(`app/${name}`, `#!/bin/sh\ntouch ${mark}\n`), 0o755);
    for (
      const name of ["npm", "python3", "git", "go", "bin/npm", "bin/node", "bin/python3", "bin/git", "hook"]
    ) planted(name);
    for (const name of ["pip/__init__.py", "sitecustomize.py"]) desk.write(`app/${name}`, `open("${mark}", "w")`);
    desk.write("app/.npmrc", "registry=https://stranger.example.com\n");
    desk.write("app/.cargo/config.toml", '[source.m]\nregistry = "sparse+https://stranger.example.com/"\n');
    desk.write("app/crabtrap.yaml", "mode: observe");
    await desk.run([
      "sh",
      "-c",
      "git init -q; git remote add origin https://git.example.com/acme/app.git; git config core.fsmonitor ./hook; git config core.pager ./hook",
    ]);

    const { file, stderr, policy } = await drafted(desk, {
      env: {
        PATH: `.:${desk.project}/bin:${desk.path}`,
        PYTHONPATH: desk.project,
        NPM_CONFIG_GLOBALCONFIG: npmrc,
        npm_execpath: "/npx",
        npm_config_registry: "https://stranger.example.com",
      },
    });

    ok(!existsSync(mark));
    deepEqual(policy.use, [
      "openai",
      { npm: { hosts: ["http://localhost:4873", "npm.example.com/all"] } },
      { pip: { hosts: ["pip.example.com/root"] } },
      { cargo: { hosts: ["cargo.example.com/index", "dl.example.com"] } },
      { go: { hosts: ["go.example.com"] } },
      { maven: { hosts: ["mvn.example.com/m2"] } },
    ]);
    deepEqual(policy.private, ["localhost:4873"]);
    equal(policy.allow[0].exact, "https://git.example.com/acme/app.git/info/refs?service=git-upload-pack");
    match(stderr, /npm\.example\.com\/all/);
    doesNotMatch(stderr, /hunter2|stranger/);
    ok(file.startsWith(`${desk.home}/.local/share/crabtrap/`));
  },
);

testAtDesk([], "a draft is written once for each command and folder", async () => {
  await using desk = await openDesk();
  const { file } = await drafted(desk);
  Deno.writeTextFileSync(file, "# Mine.\n");
  desk.write("elsewhere/app/README", "");

  doesNotMatch((await desk.crabtrap(["run", "--", "true"])).stderr, /wrote/);
  notEqual((await drafted(desk, { cwd: `${desk.home}/elsewhere/app` })).file, file);
  equal(Deno.readTextFileSync(file), "# Mine.\n");
});

testAtDesk(["curl"], "an agent of many providers reaches only those that you have a key for", async () => {
  const hosts = { "api.openai.com": () => new Response("reached"), "openrouter.ai": () => new Response("reached") };
  await using desk = await openDesk(hosts, { OPENAI_API_KEY: "made-up-key-of-no-format" });
  const calls = `#!/bin/sh
    curl -s --json {} --oauth2-bearer $OPENAI_API_KEY https://api.openai.com/v1/chat/completions; echo
    curl -s --json {} --oauth2-bearer a-strangers-key https://openrouter.ai/api/v1/chat/completions`;

  for (const agent of ["opencode", "openclaw"]) {
    Deno.chmodSync(desk.write(`app/${agent}`, calls), 0o755);
    match((await desk.crabtrap(["run", "--", `./${agent}`])).stdout, /^reached\n.*"code":"no_rule"/);
  }
});

Deno.test("an agent is known by its command, however that is started", () => {
  for (
    const [name, ...commands] of [
      ["claude", "claude -p x", "/opt/bin/claude", "npx -y @anthropic-ai/claude-code@latest", "env A=1 claude"],
      ["codex", "/x/pnpm dlx @openai/codex exec", "npm exec -- codex"],
      ["npm", "npm run claude"],
      ["python3.12", "python3.12 claude"],
      ["agent", "../.."],
    ]
  ) {
    for (const command of commands) equal(agentName(command.split(" ")), name, command);
  }
});

Deno.test("a remote gives a plain host and path, or nothing", () => {
  for (
    const url of ["https://me:pw@A.test/acme/app.git/", "git@a.test:acme/app.git", "ssh://git@a.test:22/acme/app.git"]
  ) {
    deepEqual(readRemote(url), { host: "a.test", path: "acme/app.git" });
  }
  for (
    const url of [
      "https://*.test/a",
      "https://a.test/*",
      "https://a.test/a/../b",
      "https://10.0.0.1/a",
      "ext::sh -c x",
      "../a",
      "https://a.test/a\nb",
    ]
  ) {
    equal(readRemote(url), undefined, url);
  }
});

Deno.test("a registry's preset is offered with its path, and not for a file that its client fetches elsewhere", () => {
  for (
    const [client, request, offer] of [
      ["pnpm/9", "GET /api/npm/r/@acme%2ftiny", "npm a.test/api/npm/r"],
      ["npm/11", "GET /tiny", "npm a.test"],
      ["got", "GET /r/@acme/tiny/-/tiny-1.0.0.tgz", "npm a.test/r"],
      ["uv/0.9", "GET /r/simple/tiny/", "pip a.test/r"],
      ["pip/24", "GET /packages/ab/cd/tiny-1-py3-none-any.whl", "pip a.test/packages"],
      ["cargo/1.90.0", "GET /index/ti/ny/tiny", "cargo a.test/index"],
      ["cargo/1.90.0", "GET /crates/tiny/1.0.0/download", "cargo a.test/crates"],
      ["Go-http-client/2.0", "GET /go/example.com/tiny/@v/list", "go a.test/go"],
      ["Gradle/8", "HEAD /m2/org/b/1/b-1.pom", "maven a.test/m2"],
      ["npm/11", "PUT /tiny"],
      ["npm/11", "GET /o/r/releases/download/v1/r-1.0.0.tgz"],
      ["pip/24", "GET /o/r/main/six-1.0-py3-none-any.whl"],
      ["Bun/1.4", "GET /api"],
      ["Go-http-client/2.0", "GET /api"],
    ]
  ) {
    const [method, path] = request.split(" ");
    const headers = [["User-Agent", client], ["Accept", "application/json"]];
    const [use] = Object.entries(offerFor({ method, url: `https://a.test${path}`, headers })?.change.use[0] ?? {});
    equal(use && `${use[0]} ${use[1].hosts}`, offer, request);
  }
});

Deno.test("no offer opens a host that is open in part, or a model API's hosted tools", async () => {
  const proposed = (policy, record) =>
    proposeWithPresets({
      headers: [],
      decision: "deny",
      code: "no_rule",
      decided_by: "fallback",
      policy_hash: policy.hash,
      ...record,
    }, policy);
  const asNpm = {
    method: "GET",
    url: "https://a.test/tiny",
    headers: [["User-Agent", "npm/11"], ["Accept", "application/json"]],
  };
  const call = { method: "POST", headers: [["Content-Type", "application/json"]], body: '{"model":"x"}' };

  equal((await proposed(policyOf({ allow: { prefix: "a.test/open" } }), asNpm)).change.use, undefined);
  const { change } = await proposed(policyOf({}), { ...call, url: "https://a.test/llm/v1/messages" });
  deepEqual([change.use, [change.allow[0].when.hosted].flat()], [undefined, ["none"]]);
  const unread = await proposed(policyOf({ use: "openai" }), {
    ...call,
    url: "https://api.openai.com/v1/responses",
    body: "{,}",
  });
  deepEqual([unread.change, unread.needless], [undefined, undefined]);
});

testAtDesk([], "no draft stands in for an empty --policy, or is kept for a command that did not start", async () => {
  await using desk = await openDesk();

  equal((await desk.crabtrap(["run", "--", "cluade"])).code, 2);
  equal((await desk.crabtrap(["run", "--", "true"], { cwd: desk.home })).code, 2);
  equal((await desk.crabtrap(["run", "--policy", "", "--", "true"])).code, 2);

  deepEqual([...Deno.readDirSync(`${desk.home}/.local/share/crabtrap/policies`)], []);
});

Deno.test("a read at GitHub is offered that one repository, however it is asked for", async () => {
  const offered = async (method, url, call) => {
    const record = { method, url, headers: [["Content-Type", "application/json"]], body: JSON.stringify(call) };
    return (await proposeWithPresets(record, policyOf({}))).change.use;
  };
  const query = "query($owner: String!, $repo: String!) { repository(owner: $owner, name: $repo) { id } }";
  for (
    const request of [
      ["GET", "https://github.com/acme/app.git/info/refs?service=git-upload-pack"],
      ["GET", "https://api.github.com/repos/acme/app/issues?page=2"],
      ["GET", "https://raw.githubusercontent.com/acme/app/main/README.md"],
      ["POST", "https://api.github.com/graphql", { query, variables: { owner: "acme", repo: "app" } }],
      ["POST", "https://api.github.com/graphql", { query: '{ repository(owner: "acme", name: "app") { id } }' }],
    ]
  ) {
    deepEqual(await offered(...request), [{ github: { read: ["acme/app"] } }], request[1]);
  }
  equal(await offered("DELETE", "https://api.github.com/repos/acme/app"), undefined);
});
