import assert from "node:assert/strict";
import { join } from "node:path";
import { parse } from "yaml";
import { testAuthority } from "../support/certificates.ts";
import { COMMAND, crabtrap, start, tempFolder, testWith } from "../support/command.ts";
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

testWith(["curl"], "the README's workflow ends with a policy that enforces, and keeps what was protected", async () => {
  using folder = tempFolder();
  await using origin = await startOrigin();
  const real = "the-real-value-of-the-key";
  folder.write("org.yaml", { deny: [{ prefix: `${origin.url}/admin` }] });
  const observed = folder.write("policies/agent.yaml", {
    use: ["../org.yaml"],
    mode: "observe",
    private: [origin.authority],
    ask: [{ prefix: `${origin.url}/refunds` }],
    limit: "100/min",
    secrets: { API_KEY: { hosts: ["localhost"] } },
  });
  const options = {
    cwd: folder.path,
    home: join(folder.path, "home"),
    env: { API_KEY: real, CRABTRAP_UPSTREAM_CA: testAuthority().certPath },
  };
  const work = async (policy, paths) => {
    const script =
      `echo "$API_KEY"; curl -s -o /dev/null -w '%{http_code} ' -H "X-Api-Key: $API_KEY" '${origin.url}/${paths}'`;
    return (await crabtrap(["run", "--policy", policy, "--", "sh", "-c", script], options)).stdout;
  };
  await work(observed, "{items/1,items/2,items/3,admin}");
  Deno.removeSync(observed);

  const built = await crabtrap(["build-policy", "--since", "3d", "--agent", "agent", "--out", "new.yaml"], options);
  assert.equal(built.code, 0, built.stderr);
  const evaluated = await crabtrap(["eval", "--draft", "new.yaml"], options);
  assert.equal(evaluated.code, 0, evaluated.stdout + evaluated.stderr);
  const bare = folder.write("bare.yaml", {
    ...parse(Deno.readTextFileSync(join(folder.path, "new.yaml"))),
    secrets: null,
    ask: [],
    limit: null,
  });
  const { widened } = JSON.parse((await crabtrap(["eval", "--draft", bare, "--format", "json"], options)).stdout);
  assert.deepEqual(widened.map(({ kind }) => kind), ["secrets", "ask", "limit"]);

  const enforced = await work("new.yaml", "{items/4,admin,other}");
  assert.match(enforced, /\n200 403 403 $/);
  assert.ok(!enforced.includes(real));
});
