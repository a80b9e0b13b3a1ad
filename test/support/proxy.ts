import { strictEqual as equal } from "node:assert";
import { join } from "node:path";
import { testAuthority } from "./certificates.ts";
import { basic, head, RawClient } from "./client.ts";
import { COMMAND, crabtrap, jsonLines, start, tempFolder } from "./command.ts";
import { addEmptyDatabase } from "./embedded.ts";

/** A policy that lets everything through to these origins, on loopback. */
export const allowing = (...origins) => ({
  allow: origins.map(({ url }) => ({ prefix: url })),
  private: origins.map(({ authority }) => authority),
});

/**
 * The real `crabtrap serve` on a free port, trusting the test origins' CA. `policy` is the agent "agent"'s, as an object
 * or as YAML; `others` holds further agents' by name. `prefix` is a command to run it under.
 */
export async function startProxy(
  policy,
  { others = {}, args = [], env = {}, home = undefined, prefix = [], admin = false, command = COMMAND } = {},
) {
  const folder = tempFolder();
  home ??= join(folder.path, "home");
  const write = (name, content) => folder.write(`policies/${name}.yaml`, content);
  for (const [name, content] of Object.entries({ agent: policy, ...others })) write(name, content);
  env = { CRABTRAP_HOME: home, CRABTRAP_UPSTREAM_CA: testAuthority().certPath, ...env };
  const prepareDatabase = () => env.CRABTRAP_DATABASE_URL || addEmptyDatabase(env.CRABTRAP_HOME);
  if (admin) await prepareDatabase();
  const serve = ["serve", "--policy", join(folder.path, "policies"), "--format", "json"];
  const unlessGiven = (flag, value) => args.includes(flag) ? [] : [flag, value];
  serve.push(...unlessGiven("--listen", "127.0.0.1:0"), ...unlessGiven("--admin", admin ? "127.0.0.1:0" : "off"));
  const process = start([...prefix, ...command, ...serve, ...args], { env });
  const [, url, port, caPath] = await process.printed(/Listening on (http:\S+:(\d+)); clients must trust (.*)\n/);
  const caPem = Deno.readTextFileSync(caPath);
  const clients = new Map();
  const connect = () => RawClient.connect(Number(port));

  return {
    url,
    port: Number(port),
    home,
    env,
    caPath,
    caPem,
    process,
    connect,
    admin: admin
      ? adminOf(
        process.output.stderr.match(/Dashboard: (\S+)/)[1],
        env.CRABTRAP_ADMIN_TOKEN ?? Deno.readTextFileSync(join(home, "admin-token")).trim(),
      )
      : undefined,

    /** `fetch` through the proxy, as `login` ("name:token") if given. The body is read: `{ status, headers, text, json }`. */
    async fetch(target, { login = "", ...init } = {}) {
      const [username, password] = login.split(":");
      const client = clients.getOrInsertComputed(
        login,
        () =>
          Deno.createHttpClient({
            proxy: { url, basicAuth: login ? { username, password } : undefined },
            caCerts: [caPem],
            http2: false,
          }),
      );
      const response = await fetch(target, { client, redirect: "manual", ...init });
      return await whole(response);
    },

    /** A `RawClient` inside a tunnel to an origin, with TLS where the origin has it. */
    async tunnel(origin, { login = undefined } = {}) {
      const client = await connect();
      await client.send(head(`CONNECT ${origin.authority}`, ...login ? [`Proxy-Authorization: ${basic(login)}`] : []));
      equal((await client.head()).status, 200);
      if (origin.url.startsWith("https")) {
        await client.startTls(new URL(origin.url).hostname.replace(/[[\]]/g, ""), caPem);
      }
      return client;
    },

    /** Waits for this many decisions to have been printed, and returns them. Much quicker than `records`. */
    async decisions(count) {
      await process.printed(new RegExp(`^(?:.*\\n){${count}}`), "stdout");
      const { stdout } = process.output;
      return jsonLines(stdout.slice(0, stdout.lastIndexOf("\n")));
    },

    /** Another crabtrap command, with the same home and settings. */
    command: (args, options = {}) => crabtrap(args, { env, ...options }),

    /** The audit log, as `crabtrap audit` prints it. */
    async records(...filters) {
      await prepareDatabase();
      const { code, stdout, stderr } = await this.command(["audit", "--format", "json", ...filters]);
      equal(code, 0, stderr);
      return jsonLines(stdout);
    },

    /** Rewrites a policy, sends SIGHUP, and returns what the proxy said to it. */
    async reload(content, name = "agent") {
      write(name, content);
      process.output.stderr = "";
      process.signal("SIGHUP");
      await process.printed(/reloaded.*\n/i);
      return process.output.stderr;
    },

    /** SIGTERM, then its `{ code, stdout, stderr }`. */
    stop() {
      for (const client of clients.values()) client.close();
      clients.clear();
      process.signal("SIGTERM");
      return process.exited;
    },

    async [Symbol.asyncDispose]() {
      for (const client of clients.values()) client.close();
      await process[Symbol.asyncDispose]();
      folder[Symbol.dispose]();
    },
  };
}

function adminOf(loginLink, token) {
  const url = new URL(loginLink).origin;
  return {
    url,
    loginLink,
    token,
    /** Calls the API, as the admin unless given another `token`, or null for none: `{ status, headers, text, json }`. */
    async call(path, { method = "GET", body = undefined, token: as = token, headers = {} } = {}) {
      if (as) headers = { authorization: `Bearer ${as}`, ...headers };
      const response = await fetch(url + path, { method, headers, body: JSON.stringify(body), redirect: "manual" });
      return await whole(response);
    },
  };
}

async function whole(response) {
  const text = await response.text();
  const json = response.headers.get("content-type")?.includes("json") && text ? JSON.parse(text) : undefined;
  return { status: response.status, headers: response.headers, text, json };
}
