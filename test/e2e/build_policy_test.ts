import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { generated } from "../builder/shapes.ts";
import { startGitOrigin } from "../clients/git_origin.ts";
import { testAuthority } from "../support/certificates.ts";
import { crabtrap, run, tempFolder, testWith } from "../support/command.ts";
import { completion, startModel } from "../support/model.ts";
import { startOrigin } from "../support/origin.ts";
import { ruling } from "../support/policy.ts";

const lines = (records) => records.map((record) => JSON.stringify(record)).join("\n");
const COMMENT = "POST https://api.github.com/repos/acme/service-1/issues/7/comments";

Deno.test("a model lists, samples, tries and finishes, and its draft passes check", async () => {
  using folder = tempFolder();
  await using model = await startModel(({ steps, result }) => {
    const id = result.endpoints?.find(({ kind }) => kind === "write").id ?? result.samples?.[0].id;
    const step = [
      { action: "sample", endpoints: [id] },
      { action: "try", allow: [{ endpoint: id, reason: "comments are its job" }] },
      { action: "finish", instructions: "Triages issues." },
    ][steps.length];
    return completion(
      JSON.stringify({ page: null, endpoints: [], allow: [], remove: [], instructions: null, ...step }),
    );
  });
  const from = folder.write("traffic.jsonl", lines(generated(600, 1).filter(({ url }) => url.includes("/service-1/"))));
  const out = join(folder.path, "new.yaml");

  const { code, stderr } = await crabtrap(["build-policy", "--from", from, "--out", out], { env: model.env });

  assert.equal(code, 0, stderr);
  assert.equal(model.calls[2].shown.result.lets_in.length, 1);
  assert.match(readFileSync(out, "utf8"), /Triages issues[^]*comments are its job/);
  assert.equal(await ruling(readFileSync(out, "utf8"), COMMENT), "allow");
  assert.equal((await crabtrap(["check", "--policy", out])).code, 0);
});

Deno.test("a useless model leaves the draft that no model gives", async () => {
  using folder = tempFolder();
  await using model = await startModel(() => completion("Happy to help!"));
  const args = ["build-policy", "--from", folder.write("traffic.jsonl", lines(generated(300, 1)))];

  const [plain, helped] = await Promise.all([crabtrap(args), crabtrap(args, { env: model.env })]);

  assert.deepEqual([helped.code, helped.stdout], [0, plain.stdout]);
  assert.match(helped.stderr, /made without the model/);
});

Deno.test("--out replaces its own draft or the base, and never a person's edits", async () => {
  using folder = tempFolder();
  const [from, out] = [folder.write("traffic.jsonl", lines(generated(20, 1))), join(folder.path, "new.yaml")];
  const build = async (...args) => (await crabtrap(["build-policy", "--from", from, "--out", out, ...args])).code;
  assert.deepEqual([await build(), await build()], [0, 0]);

  const edited = `${readFileSync(out, "utf8")}deny: [{ prefix: mine.test }]\n`;
  folder.write("new.yaml", edited);
  assert.deepEqual([await build(), readFileSync(out, "utf8")], [2, edited]);

  // The new draft holds the edit, so it is not one to replace either.
  assert.deepEqual([await build("--base", out), await build()], [0, 2]);
  assert.match(readFileSync(out, "utf8"), /mine\.test/);
});

Deno.test("traffic of several agents, or none, is refused and --out is left alone", async () => {
  using folder = tempFolder();
  const out = folder.write("old.yaml", "# mine\n");
  const two = lines(["ann", "bob"].map((agent) => ({ agent, method: "GET", url: "https://a.test/" })));
  for (const [traffic, message] of [[two, /ann, bob/], ["", /no traffic/]]) {
    const { code, stderr } = await crabtrap(["build-policy", "--from", folder.write("t.jsonl", traffic), "--out", out]);
    assert.deepEqual([code, readFileSync(out, "utf8")], [2, "# mine\n"]);
    assert.match(stderr, message);
  }
});

testWith(
  ["git", "npm", "tar"],
  "a draft from recorded git and npm lets them fetch what is new, and not push",
  async () => {
    using folder = tempFolder();
    const cwd = folder.path;
    const env = {
      CRABTRAP_UPSTREAM_CA: testAuthority().certPath,
      GIT_CONFIG_GLOBAL: "/dev/null",
      npm_config_userconfig: "/dev/null",
    };
    folder.write("package/package.json", { version: "1.0.0" });
    await run([
      "sh",
      "-c",
      "tar czf any.tgz package && git init -q --bare -b main app.git && git -C app.git fast-import",
    ], {
      cwd,
      stdin: "commit refs/heads/main\ncommitter a <a@a.test> 1 +0000\ndata 0\n\n",
    });
    await using git = await startGitOrigin(cwd);
    await using registry = await startOrigin({
      respond({ url }, response) {
        if (url.endsWith(".tgz")) return response.end(readFileSync(join(cwd, "any.tgz")));
        const name = url.slice(1);
        const versions = {
          "1.0.0": { name, version: "1.0.0", dist: { tarball: `${registry.url}/${name}/-/${name}-1.0.0.tgz` } },
        };
        response.end(JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions }));
      },
    });
    const options = { cwd, env, home: join(cwd, "home") };
    const work = (policy, into, packages) =>
      crabtrap([
        "run",
        "--policy",
        policy,
        "--",
        "sh",
        "-c",
        `git ls-remote ${git.url}/app.git && git clone -q ${git.url}/app.git ${into} && cd ${into} && echo {} > package.json &&
      npm install ${packages} --registry=${registry.url} --cache=cache --no-audit --no-fund --no-update-notifier`,
      ], options);
    const observe = folder.write("bot.yaml", {
      mode: "observe",
      private: [git, registry].map(({ url }) => new URL(url).host),
    });
    const seen = await work(observe, "first", Array.from({ length: 20 }, (_, n) => `thing-${n}`).join(" "));
    assert.equal(seen.code, 0, seen.stderr);

    const { stdout: draft } = await crabtrap(["build-policy", "--since", "1h"], options);
    const unseen = await work(folder.write("draft.yaml", draft), "second", "left-pad right-pad");

    assert.equal(unseen.code, 0, draft + unseen.stderr);
    assert.match(unseen.stderr, / 0 denied/);
    for (
      const request of [
        `POST ${git.url}/app.git/git-receive-pack`,
        `${git.url}/other.git/info/refs`,
        `PUT ${registry.url}/left-pad`,
      ]
    ) {
      assert.notEqual(await ruling(draft, request), "allow");
    }
  },
);
