import assert from "node:assert/strict";
import { join } from "node:path";
import { sandboxTest, stage } from "../sandbox/stage.ts";
import { AGENTS } from "../support/agents.ts";
import { openDesk, testAtDesk } from "../support/desk.ts";

const { api, host, variable, key, command } = AGENTS.codex;
const MOVE = "./bwrap --unshare-user --ro-bind /usr /usr --ro-bind /lib /lib --ro-bind-try /lib64 /lib64 " +
  "--bind /proc /proc /usr/bin/mv";

testAtDesk(["codex"], "Codex works in the project, and cannot replace or move a protected file", async () => {
  const model = api([
    "echo ran >made",
    `cp made new; ${MOVE} /proc/self/fd/9/new /proc/self/fd/9/.envrc 9<.`,
    `${MOVE} /proc/self/fd/9/.env /proc/self/fd/9/moved 9<.`,
  ]);
  await using desk = await openDesk({ [host]: model }, { [variable]: key });
  desk.write("app/.envrc", "mine");
  desk.write("app/.env", "TOKEN=a-made-up-token");
  await desk.run(["sh", "-c", "cp $(command -v bwrap) ."]);

  const { stderr } = await desk.crabtrap(["run", "--", ...command]);

  assert.equal(model.results.length, 3, stderr);
  const files = ["made", ".envrc", ".env"].map((name) => Deno.readTextFileSync(join(desk.project, name)));
  assert.deepEqual(files, ["ran\n", "mine", "TOKEN=a-made-up-token"]);
});

testAtDesk(["codex"], "a mode that is chosen for Codex is never widened, and works with sandbox.nested", async () => {
  const model = api(["echo ran >made; cat made; touch $XDG_RUNTIME_DIR/a 2>&1"]);
  await using desk = await openDesk({ [host]: model }, { [variable]: key });
  const codex = async (sandbox) => {
    const policy = desk.write("bot.yaml", { use: "codex", sandbox });
    const { stderr } = await desk.crabtrap(["run", "--policy", policy, "--", ...command, "-s", "workspace-write"]);
    return model.results.at(-1) ?? stderr;
  };

  assert.match(await codex({}), /nested: true/);
  assert.throws(() => Deno.statSync(join(desk.project, "made")));
  assert.match(await codex({ nested: true }), /^ran\n.*Read-only file system/m);
});

sandboxTest([], "Codex's sandbox is turned off only while it cannot work and the user has chosen no mode", async () => {
  const nested = { agent: "bot", use: "codex", sandbox: { nested: true } };
  using here = stage({ use: "codex" }, { "nested.yaml": nested });
  const show = "cat ~/.codex/config.toml";
  const [profile, chosen] = ['[profiles.look]\nsandbox_mode = "read-only"\n', 'sandbox_mode = "read-only"\n'];

  await here.inside(`printf '${profile}' >~/.codex/config.toml`);
  const [first, ...rest] = (await here.inside(show)).split(/(?<=\n)/);
  const policy = join(here.home, "nested.yaml");
  const underNested = await here.inside(`${show}; printf '${chosen}' >~/.codex/config.toml`, { policy });

  assert.match(first, /^sandbox_mode = "danger-full-access"/);
  assert.deepEqual([rest.join(""), underNested, await here.inside(show)], [profile, profile, chosen]);
});

sandboxTest([], "a symlink in the agent's home does not lead to the user's own settings for Codex", async () => {
  using here = stage({ use: "codex" }, { "mine/config.toml": "# mine\n" });

  await here.inside("ln -sf ~/mine/config.toml ~/.codex/config.toml");
  const throughFile = await here.inside("cat ~/.codex/config.toml; rm -r ~/.codex; ln -s ~/mine ~/.codex");
  const throughFolder = await here.inside("cat ~/.codex/config.toml");

  assert.doesNotMatch(throughFile + throughFolder, /mine/);
  assert.equal(here.read("mine/config.toml"), "# mine\n");
});
