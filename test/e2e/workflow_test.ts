import assert from "node:assert/strict";
import { join } from "node:path";
import { testAuthority } from "../support/certificates.ts";
import { COMMAND, start, tempFolder, testWith } from "../support/command.ts";
import { startOrigin } from "../support/origin.ts";

testWith(["curl"], "ca init, serve, build-policy and eval, typed as they are, each feed the next", async () => {
  using ports = await Deno.open("/tmp/crabtrap-default-ports.lock", { create: true, write: true });
  await ports.lock(true);
  using folder = tempFolder();
  await using origin = await startOrigin();
  const quoted = COMMAND.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(" ");
  Deno.chmodSync(folder.write("bin/crabtrap", `#!/bin/sh\nexec ${quoted} "$@"\n`), 0o755);
  folder.write("agent.yaml", `mode: observe\nprivate: ["${origin.authority}"]\n`);
  const env = {
    PATH: `${join(folder.path, "bin")}:${Deno.env.get("PATH")}`,
    CRABTRAP_HOME: join(folder.path, "home"),
    CRABTRAP_UPSTREAM_CA: testAuthority().certPath,
  };
  const type = (line) => start(["sh", "-c", `exec ${line}`], { env, cwd: folder.path });
  const succeed = async (line) => {
    const { code, stdout, stderr } = await type(line).exited;
    assert.equal(code, 0, stdout + stderr);
    return stdout;
  };

  const advice = await succeed("crabtrap ca init");
  await using serve = type("crabtrap serve --policy agent.yaml");
  const [, ca] = await serve.printed(/Listening on http:\/\/127\.0\.0\.1:8080; clients must trust (.*)\n/);
  assert.ok(advice.includes(ca), advice);
  const answers = await succeed(`curl -fsS -x 127.0.0.1:8080 --cacert '${ca}' '${origin.url}/tickets/[101-110]'`);
  assert.equal(answers, "hello".repeat(10));

  const draft = await succeed("crabtrap build-policy --since 3d");
  assert.ok(draft.includes(`${origin.authority}/tickets/{id}`), draft);
  folder.write("new.yaml", draft);

  assert.match(await succeed("crabtrap eval --draft new.yaml"), /^10 replayed: .* 0 errors, 10 the same/);
  assert.equal(origin.requests.length, 10);
});
