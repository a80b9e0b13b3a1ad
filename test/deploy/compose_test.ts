import { deepStrictEqual as deepEqual, match, strictEqual as equal } from "node:assert";
import { join } from "node:path";
import { COMMAND, findProgram, ROOT, run, testUnless, testWith } from "../support/command.ts";
import { freshDatabase, MISSING_SERVER } from "../support/postgres.ts";
import { IMAGE, machine } from "./machine.ts";

async function config(token) {
  const file = ["--env-file", "/dev/null", "-f", join(ROOT, "deploy/compose.yaml")];
  const env = { POSTGRES_PASSWORD: "password", CRABTRAP_AGENT_TOKEN: token };
  const { code, stdout, stderr } = await run(["docker-compose", ...file, "config", "--format", "json"], { env });
  equal(code, 0, stderr);
  return JSON.parse(stdout);
}

testWith(["docker-compose"], "Compose puts the agent on an internal network, with only the proxy", async () => {
  const { services, networks } = await config("token");
  deepEqual(Object.keys(services.agent.networks), ["agents"]);
  equal(networks.agents.internal, true);
  deepEqual(Object.keys(services).filter((name) => "agents" in (services[name].networks ?? {})), ["agent", "crabtrap"]);
  deepEqual(services.agent.volumes.map(({ source, read_only }) => [source, read_only]), [["trust", true]]);
});

const missing = findProgram("docker-compose") ? MISSING_SERVER : "docker-compose";
testUnless(missing, "the image's command becomes healthy with Compose's settings", async () => {
  using root = await machine();
  await using database = await freshDatabase();
  const { ca, crabtrap, agent } = (await config(root.token)).services;

  Deno.mkdirSync(root.local("/srv/trust"), { recursive: true });
  const script = `crabtrap() { "\${command[@]}" "$@"; }; command=("$@"); ${root.local(ca.entrypoint.at(-1))}`;
  const made = await run(["bash", "-c", script, "bash", ...COMMAND], { env: root.localEnv(IMAGE.env) });
  equal(made.code, 0, made.stderr);
  deepEqual([...Deno.readDirSync(root.local("/srv/trust"))].map(({ name }) => name), ["ca.pem"]);
  match(Deno.readTextFileSync(root.local(agent.environment.SSL_CERT_FILE)), /^-----BEGIN CERTIFICATE/);

  const env = { ...IMAGE.env, ...crabtrap.environment, CRABTRAP_DATABASE_URL: database.url };
  await using proxy = await root.serve(IMAGE.command, env);
  const [, ...healthcheck] = crabtrap.healthcheck.test;
  const health = await run(healthcheck.map((arg) => arg.replace("127.0.0.1/8081", proxy.admin.replace(":", "/"))));
  equal(health.code, 0, health.stderr);
  const { username, password } = new URL(agent.environment.https_proxy);
  await proxy.checkLogin(`${username}:${password}`);
  await proxy.checkStop();
});
