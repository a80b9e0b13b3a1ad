import { strictEqual as equal } from "node:assert";
import { join } from "node:path";
import { basic, head, RawClient } from "../support/client.ts";
import { COMMAND, crabtrap, ROOT, start, tempFolder } from "../support/command.ts";
import { freePort } from "../support/ports.ts";

export const deployed = (name) => Deno.readTextFileSync(join(ROOT, "deploy", name));

const instruction = (name) => deployed("Dockerfile").match(new RegExp(`^${name} (.*)`, "m"))[1];
export const IMAGE = {
  command: ["ENTRYPOINT", "CMD"].flatMap((name) => JSON.parse(instruction(name))),
  env: Object.fromEntries([instruction("ENV").split("=")]),
};

/** A folder that stands for a machine's root, with the example policy and a token for it. */
export async function machine() {
  const folder = tempFolder();
  const [token, tokensLine] = (await crabtrap(["token"])).stdout.split("\n");
  folder.write("etc/crabtrap/policies/agent.yaml", deployed("policies/agent.yaml") + tokensLine);
  /** Moves paths into the folder, and listeners to a free port of loopback. */
  const local = (text) =>
    text.replace(/(?<=^| )\/(etc|var|srv)\//g, `${folder.path}$&`).replace(/^[\d.]+:808[01]$/, "127.0.0.1:0");
  const localEnv = (env) => Object.fromEntries(Object.entries(env).map(([name, value]) => [name, local(value)]));

  async function serve([, ...args], env) {
    // A public URL takes the place of the admin address in what `serve` prints.
    const admin = `127.0.0.1:${freePort()}`;
    args = args.map((arg) => arg.endsWith(":8081") ? admin : local(arg));
    const process = start([...COMMAND, ...args], { env: localEnv(env) });
    const [, port] = await process.printed(/Listening on http:\S+:(\d+);/);
    await process.printed(/Dashboard: /);
    return {
      ...process,
      admin,
      async status(path) {
        const response = await fetch(`http://${admin}${path}`);
        await response.body?.cancel();
        return response.status;
      },
      /** The login opens the proxy, and the policy is in force: it denies a loopback address. */
      async checkLogin(login = `agent:${token}`) {
        for (const [headers, status] of [[[], 407], [[`Proxy-Authorization: ${basic(login)}`], 403]]) {
          using client = await RawClient.connect(Number(port));
          await client.send(head(`GET http://${admin}/`, ...headers));
          equal((await client.head()).status, status);
        }
      },
      async checkStop() {
        process.signal("SIGTERM");
        equal((await process.exited).code, 0);
      },
    };
  }
  return { ...folder, token, local, localEnv, serve };
}
