/** What the operator of a `serve` gives to agents, and what they can see afterwards. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { tokenHash } from "../../src/policy/tokens.ts";
import { becomes, crabtrap, jsonLines, tempFolder } from "../support/command.ts";
import { startProxy } from "../support/proxy.ts";

const tokens = [tokenHash("right")];

Deno.test("env makes no CA, and needs only the CA's certificate and the agent's token", async () => {
  const value = "0123456789abcdefghij";
  const policy = { agent: "agent", tokens, secrets: { API_KEY: { hosts: ["a.test"] } } };
  await using proxy = await startProxy(policy, { env: { API_KEY: value } });
  using theirs = tempFolder();
  const file = theirs.write("agent.yaml", policy);
  const env = (args, variables = {}, home = theirs.path) =>
    crabtrap(["env", "--proxy", proxy.url, ...args], { home, env: { CRABTRAP_AGENT_TOKEN: "right", ...variables } });
  const placeholder = ({ stdout, stderr }) => /^export API_KEY=(.+)/m.exec(stdout)?.[1] ?? assert.fail(stderr);

  const [atHome, withoutValue, elsewhere, withoutCa, wrongToken] = await Promise.all([
    env(["--policy", file], { API_KEY: value }, proxy.home),
    env(["--policy", file], {}, proxy.home),
    env(["--ca-cert", proxy.caPath]),
    env(["--policy", file], { API_KEY: value }),
    env(["--ca-cert", proxy.caPath], { CRABTRAP_AGENT_TOKEN: "wrong" }),
  ]);

  assert.deepEqual([withoutValue, elsewhere].map(placeholder), [placeholder(atHome), placeholder(atHome)]);
  assert.ok(!elsewhere.stdout.includes(value));
  assert.equal(Deno.readTextFileSync(join(theirs.path, "trust-ca.pem")), proxy.caPem);
  for (const { code, stdout } of [withoutCa, wrongToken]) assert.deepEqual([code, stdout], [2, ""]);
  assert.ok(!existsSync(join(theirs.path, "ca-key.pem")));
});

Deno.test("a wrong login is counted and told, and leaves none of a stranger's text", async () => {
  await using proxy = await startProxy({ tokens }, { admin: true });

  for (const login of ["", "agent:wrong", "agent:worse", "stranger1:x", "stranger2:x", "stranger3:right"]) {
    assert.equal((await proxy.fetch("http://a.test/", { login })).status, 407);
  }

  assert.deepEqual((await proxy.admin.call("/metrics")).text.match(/^crabtrap_logins_refused.*/gm), [
    'crabtrap_logins_refused_total{agent=""} 3',
    'crabtrap_logins_refused_total{agent="agent"} 2',
  ]);
  const { stdout, stderr } = await proxy.stop();
  assert.match(stderr, /login as agent was refused/);
  assert.doesNotMatch(stderr, /stranger|worse/);
  assert.equal(stdout, "");
});

Deno.test("allow, reload, SIGHUP and jobs new are in the log of changes, and what changes nothing is not", async () => {
  await using proxy = await startProxy(`tokens: ["${tokens[0]}"]\n`, { env: { SUDO_USER: "dana" } });
  await proxy.fetch("http://a.test/", { login: "agent:right" });
  await proxy.decisions(1);

  for (const args of ["allow --last --dry-run", "allow --last", "jobs new --agent agent", "reload"]) {
    const { code, stderr } = await proxy.command(args.split(" "));
    assert.equal(code, 0, stderr);
  }
  await proxy.process.printed(/Reloaded[^]*Reloaded.*\n/);
  await proxy.reload({ tokens, unknown: 1 });
  await proxy.reload({ tokens });

  await becomes(async () => {
    const { stdout } = await proxy.command(["changes", "--format", "json"]);
    return jsonLines(stdout).map(({ by, action }) => `${by} ${action}`);
  }, ["dana allow", "dana make job", "dana reload", "SIGHUP reload"]);
});
