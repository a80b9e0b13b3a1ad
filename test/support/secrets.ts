import { strictEqual as equal } from "node:assert";
import http from "node:http";
import net from "node:net";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { tokenHash } from "../../src/policy/tokens.ts";
import { run, tempFolder } from "./command.ts";
import { listening } from "./origin.ts";
import { startProxy } from "./proxy.ts";

export const LOGIN = "agent:token";

/** A made-up value that is the same for the same name. */
export const madeUp = (name, length = 48) =>
  createHash("shake256", { outputLength: length * 2 }).update(name).digest("base64").replace(/\W/g, "").slice(
    0,
    length,
  );

/**
 * `serve` with a policy that has secrets and reaches `.localhost`. `variables` are what `env` gives its agent, `fetch`
 * logs in, and `everything` stops it and gives all that it wrote or told the agent.
 */
export async function startWithSecrets(policy, options = {}) {
  using folder = tempFolder();
  const whole = (policy) => ({ ...policy, private: ["localhost", "*.localhost"], tokens: [tokenHash("token")] });
  const proxy = await startProxy(whole(policy), {
    ...options,
    env: { AWS_EC2_METADATA_DISABLED: "true", ...options.env },
  });
  const { stdout, stderr } = await proxy.command([
    "env",
    "--proxy",
    proxy.url,
    "--policy",
    folder.write("agent.yaml", whole(policy)),
  ], {
    env: { ...proxy.env, CRABTRAP_AGENT_TOKEN: "token" },
  });
  const exported = stdout.matchAll(/^export (\w+)=('?)(.*)\2$/gm).map(([, name, , value]) => [name, value]);
  const told = [stdout, stderr];
  return {
    ...proxy,
    variables: Object.fromEntries(exported),
    unset: stdout.match(/^unset (.*)/)[1].split(" "),
    reload: (policy) => proxy.reload(whole(policy)),
    async fetch(url, init = {}) {
      const response = await proxy.fetch(url, { login: LOGIN, ...init });
      told.push(JSON.stringify([...response.headers]), response.text);
      return response;
    },
    async everything() {
      const { stdout, stderr } = await proxy.stop();
      const files = ["journal", "credentials"].flatMap((name) =>
        readdirSync(proxy.home).includes(name)
          ? readdirSync(join(proxy.home, name), { recursive: true, withFileTypes: true })
          : []
      ).filter((entry) => entry.isFile()).map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1"));
      return [...told, stdout, stderr, ...files].join("\n");
    },
  };
}

export const bearer = (token) => ({ headers: { authorization: `Bearer ${token}` } });
export const json = (response, value, status = 200) =>
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));

/** Runs a real client with a fresh home, and no variable but these and those that `env` gives an agent. */
export async function runAsAgent(proxy, command, variables = {}) {
  using home = tempFolder();
  const all = { PATH: Deno.env.get("PATH"), HOME: home.path, ...proxy.variables, ...variables };
  const { code, stdout, stderr } = await run([
    "env",
    "-i",
    ...Object.entries(all).map((pair) => pair.join("=")),
    ...command,
  ]);
  equal(code, 0, stderr);
  return stdout;
}

/** A parent proxy that takes each host to the origin of that name, so that a test can script a real service's hosts. */
export function startParent(origins) {
  return listening(
    http.createServer().on("connect", ({ url }, socket) => {
      const origin = origins.find(({ authority }) => authority.split(":")[0] === url.split(":")[0]);
      if (!origin) return socket.end("HTTP/1.1 502 Bad Gateway\r\n\r\n");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(net.connect(origin.port, "127.0.0.1").on("error", () => socket.destroy())).pipe(socket);
    }),
  );
}
