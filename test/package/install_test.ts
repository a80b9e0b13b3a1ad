import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import config from "../../deno.json" with { type: "json" };
import { jsonLines, ROOT, run, start, tempFolder, testWith } from "../support/command.ts";
import { startOrigin } from "../support/origin.ts";
import { allowing } from "../support/proxy.ts";

async function succeed(command, options = {}) {
  const { code, stdout, stderr } = await run(command, options);
  assert.equal(code, 0, stderr);
  return stdout;
}

/** Serves, isolates and audits with the `crabtrap` in `bin`, from a new folder and with an empty cache. */
async function assertWorks(bin, whileServing = () => {}) {
  await using origin = await startOrigin({ secure: false });
  using folder = tempFolder();
  folder.write("agent.yaml", allowing(origin));
  folder.write("deno.json", "Another project's settings are not read.");
  const env = { DENO_DIR: join(folder.path, "cache"), CRABTRAP_HOME: join(folder.path, "home") };
  const options = { cwd: folder.path, env };
  const line = (...args) => [join(bin, "crabtrap"), ...args];
  const policy = ["--policy", "agent.yaml"];

  assert.equal(await succeed(line("--version"), options), `${config.version}\n`);

  // With --retain, the loader's thread creates the embedded database before the proxy listens.
  const flags = ["--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0", "--retain", "30d"];
  await using proxy = start(line("serve", ...policy, ...flags), options);
  const [, url] = await proxy.printed(/Listening on (http:\S+:\d+)/);
  const [, dashboard] = await proxy.printed(/Dashboard: (http:\/\/[^/]+)/);
  await whileServing();
  assert.equal(await succeed(["curl", "-sS", "--noproxy", "", "-x", url, `${origin.url}/served`]), "hello");
  assert.match(await succeed(["curl", "-fsS", dashboard]), /<html/);
  assert.match(await succeed(["curl", "-fsS", `${dashboard}/assets/main.ts`]), /^import /m);
  proxy.signal("SIGTERM");
  await proxy.exited;

  const script = `curl -s ${origin.url}/isolated; curl -s --noproxy '*' localhost:9; echo " $?"`;
  assert.equal(await succeed(line("run", ...policy, "--", "sh", "-c", script), options), "hello 7\n");

  const records = jsonLines(await succeed(line("audit", "--format", "json"), options));
  assert.deepEqual(records.map(({ url }) => new URL(url).pathname).sort(), ["/isolated", "/served"]);
}

testWith(["git", "curl", "bwrap"], "the installed command outlives an upgrade and its clone", async () => {
  using folder = tempFolder();
  const [clone, root] = [join(folder.path, "clone"), join(folder.path, "my tools")];
  await succeed(["git", "clone", "--quiet", "--depth", "1", `file://${ROOT}`, clone]);
  const install = (env) =>
    succeed([Deno.execPath(), "task", "install"], { cwd: clone, env: { DENO_INSTALL_ROOT: root, ...env } });

  assert.match(await install({}), /not on your PATH/);
  assert.doesNotMatch(await install({ PATH: `${root}/bin:${Deno.env.get("PATH")}` }), /not on your PATH/);

  await assertWorks(join(root, "bin"), async () => {
    Deno.writeTextFileSync(join(clone, "src/admin/app.ts"), "globalThis.upgraded = true;", { append: true });
    await install({});
    Deno.removeSync(clone, { recursive: true });
  });

  assert.equal(readdirSync(join(root, "lib", "crabtrap")).length, 2);
});

testWith(["npm", "curl", "bwrap"], "the package works once npm has installed it", async () => {
  using folder = tempFolder();
  await succeed([Deno.execPath(), "task", "pack", folder.path], { cwd: ROOT });
  const tarball = join(folder.path, `crabtrap-${config.version}.tgz`);
  // The registry may be behind the proxy that tests otherwise leave out.
  const npm = ["npm", "install", "--global", "--prefix", folder.path, "--prefer-offline", "--no-audit", tarball];
  await succeed(npm, { env: Deno.env.toObject() });

  await assertWorks(join(folder.path, "bin"));
});

Deno.test("a root that cannot be written is named, with the way to choose another", async () => {
  using folder = tempFolder();
  const env = { DENO_INSTALL_ROOT: folder.write("file", "") };

  const { code, stderr } = await run([Deno.execPath(), "task", "install"], { cwd: ROOT, env });

  assert.equal(code, 1);
  assert.match(stderr, /Cannot install in .*file: .*\nDENO_INSTALL_ROOT/);
  assert.ok(!existsSync(join(folder.path, "bin")));
});
