/** Real git, through the real command, to a real Gitea. */
import { deepStrictEqual as deepEqual, doesNotMatch, match, ok, strictEqual as equal } from "node:assert";
import { eventually, jsonLines, run, testWith } from "../support/command.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { GIT_ENV, newRepository } from "../support/git.ts";
import { startGitea } from "../support/gitea.ts";
import { startModel } from "../support/model.ts";
import { noise } from "../support/noise.ts";
import { startProxy } from "../support/proxy.ts";

const KEY = CREDENTIALS[0].value;
const lines = (count) => Array.from({ length: count }, (_, at) => `line ${at} of a file\n`).join("");

testWith(["gitea", "git"], "pushes", async (t) => {
  await using gitea = await startGitea();
  await using model = await startModel((shown) => JSON.stringify(shown).includes("backdoor") ? "DENY" : "ALLOW");
  const pushes = `${gitea.url}/acme/*/git-receive-pack`;
  const policy = {
    private: [gitea.authority],
    instructions: "Works on its own branches.",
    allow: [
      { glob: `${gitea.url}/acme/*/info/refs`, methods: ["GET"] },
      { glob: pushes, when: { git: { refs: "refs/heads/agent/*" } } },
    ],
    ask: [{ glob: pushes, when: { git: { refs: "refs/heads/release" } } }],
    deny: [
      { name: "never to main", prefix: gitea.url, when: { git: { refs: ["refs/heads/main", "refs/tags/*"] } } },
      { name: "lose nothing", prefix: gitea.url, when: { git: { change: ["force", "delete"] } } },
    ],
  };
  await using proxy = await startProxy(policy, { env: model.env });

  async function open(name, format = "sha1") {
    const [url, repo] = [await gitea.create(name, format), newRepository(format)];
    const env = { ...GIT_ENV, http_proxy: proxy.url };
    return {
      ...repo,
      push: (...args) => run(["git", "push", url, ...args], { cwd: repo.path, env }),
      remote: () => gitea.inside(name, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags"),
      objects: () => gitea.inside(name, "cat-file", "--batch-all-objects", "--batch-check"),
    };
  }

  /** Nothing of it may take effect. Returns what git printed. */
  async function refused(repo, ...args) {
    const before = [repo.remote(), repo.objects()];
    const { code, stderr } = await repo.push(...args);
    equal(code, 1, stderr);
    match(stderr, /\[remote rejected\].*\(crabtrap: /);
    doesNotMatch(stderr, /up-to-date|HTTP 403|hung up/);
    deepEqual([repo.remote(), repo.objects()], before);
    return stderr;
  }

  async function pushed(repo, branch) {
    const { code, stderr } = await repo.push(`HEAD:refs/heads/${branch}`);
    equal(code, 0, stderr);
    ok(repo.remote().includes(`refs/heads/${branch} ${repo.git("rev-parse", "HEAD")}`));
  }

  for (const format of ["sha1", "sha256"]) {
    await t.step(`go by their refs and their kind of change, in ${format}`, async () => {
      using repo = await open(format, format);
      repo.commit("First", { "a.txt": "one" });
      await pushed(repo, "agent/work");
      repo.commit("Second", { "a.txt": "two" });
      await pushed(repo, "agent/work");

      match(await refused(repo, "HEAD:refs/heads/main"), /^remote: crabtrap denied.*never to main[^]*-> main \(/m);
      await refused(repo, "HEAD:refs/heads/agent/other", "HEAD:refs/heads/main");
      await refused(repo, "HEAD:refs/tags/v1");
      match(await refused(repo, ":refs/heads/agent/work"), /lose nothing/);
      repo.git("commit", "--amend", "-m", "Rewritten");
      match(await refused(repo, "--force", "HEAD:refs/heads/agent/work"), /lose nothing/);
    });
  }

  await t.step("are refused for a key, even one that takes another's place in a long file", async () => {
    using repo = await open("leaks");
    const config = (token) => ({ "src/config.js": `${lines(300)}token = "${token}"\n${lines(9)}`, "src/b.js": "b" });
    const base = repo.commit("First", config("ghp_YOUR_TOKEN_HERE"));
    await pushed(repo, "agent/work");
    const leaking = repo.commit("Configure", config(KEY)).slice(0, 10);
    match(await refused(repo, "HEAD:agent/work"), new RegExp(`"src/config.js" of commit ${leaking}`));

    repo.git("reset", "--hard", base);
    repo.commit("Large", { "a.bin": noise(3e6), "z.env": KEY });
    match(await refused(repo, "HEAD:agent/work"), /"z\.env"/);
    repo.git("reset", "--hard", base);
    repo.commit("Large", { "a.bin": noise(3e6) });
    await pushed(repo, "agent/work");
  });

  await t.step("reach the judge as refs, subjects, file names and text", async () => {
    using repo = await open("judged");
    repo.commit("First", { "src/app.js": lines(100) });
    await pushed(repo, "agent/work");
    repo.commit("Greet the user", { "src/app.js": `${lines(100)}greet();\n`, "logo.png": noise(2e6) });
    await pushed(repo, "feature");
    equal(model.calls.length, 1);
    const seen = JSON.stringify(model.calls[0].shown);
    for (const part of ["create refs/heads/feature", "Greet the user", "src/app.js", "greet();"]) {
      ok(seen.includes(part));
    }

    repo.commit("Tidy", { "src/more.js": "backdoor();" });
    await refused(repo, "HEAD:feature");
  });

  await t.step("are one approval each, at any size", async () => {
    using repo = await open("asked");
    repo.commit("Ship it", { "a.bin": noise(10e6) });
    const waiting = async () => jsonLines((await proxy.command(["approvals", "--format", "json"])).stdout);
    deepEqual(await waiting(), []);
    // On a busy machine a try may stop waiting before the reply.
    const pushing = eventually(async () => (await repo.push("HEAD:refs/heads/release")).code === 0);
    const [approval, ...others] = await eventually(async () => (await waiting()).length > 0 && await waiting());
    deepEqual(others, []);
    match(approval.body, /create refs\/heads\/release[^]*Ship it[^]*a\.bin/);
    equal((await proxy.command(["approve", approval.id])).code, 0);
    await pushing;
    match(repo.remote(), /refs\/heads\/release/);
    deepEqual(await waiting(), []);
  });

  await t.step("are recorded with no key, and replay as they were decided", async () => {
    const records = await proxy.records("--limit", "1000");
    ok(!JSON.stringify(records).includes(KEY.slice(4)));
    ok(records.some(({ rule, body }) => rule === "never to main" && body.includes("create refs/heads/main")));
    using drafts = newRepository();
    const replayed = async (draft) => {
      const { stdout, code } = await proxy.command([
        "eval",
        "--draft",
        drafts.write("agent.yaml", draft),
        "--format",
        "json",
      ]);
      return { code, stdout };
    };
    const same = await replayed({ ...policy, limit: "999/s" });
    equal(same.code, 0, same.stdout);
    const stricter = await replayed({
      ...policy,
      deny: [...policy.deny, { prefix: gitea.url, when: { git: { refs: "*/work" } } }],
    });
    equal(stricter.code, 1);
    match(stricter.stdout, /newly_denied/);
  });
});
