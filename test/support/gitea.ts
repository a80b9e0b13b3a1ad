import { execFileSync } from "node:child_process";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { eventually, findProgram, start, tempFolder } from "./command.ts";
import { freePort } from "./ports.ts";

const PASSWORD = "made-up-password";

/** A real forge on loopback, with the user `acme`. With `certificate`, the paths of a key pair, it speaks HTTPS. */
export async function startGitea({ certificate = undefined } = {}) {
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(tempFolder());
  const port = freePort();
  const config = folder.write(
    "app.ini",
    `RUN_USER = ${userInfo().username}
    I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
    WORK_PATH = ${folder.path}
    [server]
    HTTP_ADDR = 127.0.0.1
    HTTP_PORT = ${port}
    DOMAIN = localhost
    DISABLE_SSH = true
    LFS_START_SERVER = true
    ${certificate ? `PROTOCOL = https\nCERT_FILE = ${certificate.cert}\nKEY_FILE = ${certificate.key}` : ""}
    [database]
    DB_TYPE = sqlite3
    [security]
    INSTALL_LOCK = true
    PASSWORD_HASH_ALGO = pbkdf2_v1
    [cron.update_checker]
    ENABLED = false
    [log]
    LEVEL = Error`,
  );
  // Its SHA-256 repositories need git 2.42, which its own folder has where the system's is older.
  const env = {
    PATH: `${dirname(Deno.realPathSync(findProgram("gitea")))}:${Deno.env.get("PATH")}`,
    HOME: folder.path,
  };
  const gitea = (...args) => execFileSync("gitea", ["-c", config, ...args], { env, stdio: "pipe" });
  gitea("migrate");
  gitea("admin", "user", "create", "--username", "acme", "--password", PASSWORD, "--email", "acme@example.com");
  stack.use(start(["gitea", "-c", config, "web"], { env }));

  const url = `${certificate ? "https" : "http"}://localhost:${port}`;
  const authorization = `Basic ${btoa(`acme:${PASSWORD}`)}`;
  const client = certificate && stack.use(Deno.createHttpClient({ caCerts: [certificate.authority] }));
  const call = (path, { headers = {}, ...init } = {}) =>
    fetch(url + path, { client, ...init, headers: { ...headers, authorization } });
  await eventually(() => call("/api/healthz").then(async (response) => await response.text(), () => false));
  const started = stack.move();
  return {
    url,
    authority: `localhost:${port}`,
    call,
    /** Makes a private repository, and returns its URL with a login. */
    async create(name, format = "sha1") {
      const body = JSON.stringify({ name, private: true, object_format_name: format, default_branch: "main" });
      const response = await call("/api/v1/user/repos", {
        method: "POST",
        body,
        headers: { "content-type": "application/json" },
      });
      if (!response.ok) throw new Error(await response.text());
      await response.text();
      return `${url.replace("//", `//acme:${PASSWORD}@`)}/acme/${name}.git`;
    },
    /** Runs git in the server's own copy of a repository. */
    inside(name, ...args) {
      const cwd = join(folder.path, "data", "gitea-repositories", "acme", `${name}.git`);
      return execFileSync("git", args, { cwd, env }).toString().trim();
    },
    [Symbol.asyncDispose]: () => started.disposeAsync(),
  };
}
