/** A made-up user's home with a project in it, and `crabtrap run` started there. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { COMMAND, ROOT, run, start, tempFolder, testWith } from "../support/command.ts";
import { testAuthority } from "../support/certificates.ts";

export const SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin";
export const { denoDir: DENO_DIR } = JSON.parse((await run([Deno.execPath(), "info", "--json"])).stdout);
const NOBODY = 65534;

let shared;

/** crabtrap as a bundle, where any user can run it with no module cached. */
export function sharedCommand() {
  if (shared) return shared;
  const folder = tempFolder();
  addEventListener("unload", () => folder[Symbol.dispose]());
  const [deno, bundle] = [join(folder.path, "deno"), join(folder.path, "crabtrap.js")];
  execFileSync(Deno.execPath(), ["bundle", "-q", "-o", bundle, "main.ts"], { cwd: ROOT });
  copyFileSync(Deno.execPath(), deno);
  chmodSync(folder.path, 0o755);
  return shared = [deno, "run", "-A", "--cached-only", "--no-config", bundle];
}

/** `files` are written below the home. With `ordinary`, root hands it all to a user who has no privileges. */
export function stage(policy = {}, files = {}, { ordinary = false } = {}) {
  const folder = tempFolder();
  const [home, project] = [join(folder.path, "home"), join(folder.path, "home/project")];
  Deno.mkdirSync(project, { recursive: true });
  const write = (name, content) => {
    const path = folder.write(join("home", name), content);
    if (String(content).startsWith("#!")) chmodSync(path, 0o755);
    return path;
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  const upstreamCa = folder.write("origins.pem", testAuthority().certPem);
  const policyFile = folder.write("bot.yaml", policy);

  /** The command line that runs a program as the user, with no variable but ours. */
  const asUser = (command, env) => {
    if (ordinary) execFileSync("chown", ["-hR", `${NOBODY}:${NOBODY}`, folder.path]);
    const variables = { HOME: home, PATH: SYSTEM_PATH, NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1", ...env };
    return [
      ...ordinary ? ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [],
      ...["env", "-i", ...Object.entries(variables).map((pair) => pair.join("=")), ...command],
    ];
  };
  const crabtrap = (args, env) =>
    asUser([...ordinary ? sharedCommand() : COMMAND, ...args], {
      ...ordinary ? {} : { DENO_DIR },
      CRABTRAP_UPSTREAM_CA: upstreamCa,
      ...env,
    });
  const line = (script, { args = [], env = {}, policy = policyFile } = {}) =>
    crabtrap(["run", "--policy", policy, ...args, "--", "/bin/sh", "-c", script], env);
  const started = (script, options = {}) => start(line(script, options), { cwd: options.cwd ?? project });
  const succeeded = ({ code, stdout, stderr }) => (assert.equal(code, 0, stdout + stderr), stdout);

  return {
    path: folder.path,
    home,
    project,
    policy: policyFile,
    write,
    read: (name) => readFileSync(join(home, name), "utf8"),
    line,
    start: started,
    /** Runs a shell script in the sandbox. */
    run: (script, options = {}) => started(script, options).exited,
    /** The same, where it must succeed. It returns what was printed. */
    inside: (script, options = {}) => started(script, options).exited.then(succeeded),
    outside: (script, env = {}) => run(asUser(["/bin/sh", "-ec", script], env), { cwd: project }).then(succeeded),
    /** Runs another of crabtrap's commands, outside. */
    crabtrap: (...args) => run(crabtrap(args), { cwd: project }).then(succeeded),
    async records() {
      const { stdout } = await run([...COMMAND, "audit", "--format", "json"], {
        env: { CRABTRAP_HOME: join(home, ".local/share/crabtrap") },
      });
      return stdout.match(/.+/g)?.map((line) => JSON.parse(line)) ?? [];
    },
    [Symbol.dispose]() {
      // Go makes its downloads read-only.
      execFileSync("find", [folder.path, "-type", "d", "!", "-perm", "-700", "-exec", "chmod", "u+rwx", "{}", ";"]);
      folder[Symbol.dispose]();
    },
  };
}

export const sandboxTest = (programs, name, body) => testWith(["bwrap", "ip", ...programs], name, body);

/** Runs a test as ourselves and, where we are root, as an ordinary user too. It is given its `stage`. */
export function testAsEach(programs, name, body) {
  sandboxTest(programs, name, () => body(stage));
  if (Deno.uid() !== 0) return;
  const ordinary = (policy, files) => stage(policy, files, { ordinary: true });
  sandboxTest(["setpriv", ...programs], `${name}, for an ordinary user`, () => body(ordinary));
}

/** A script that prints those of the commands that succeed. */
export const attempting = (commands) =>
  commands.map((command) => `(${command}) >/dev/null 2>&1 && echo ${JSON.stringify(command)}`).concat(":").join("\n");

/** A line of a script that waits for a file. */
export const waitFor = (file) => `until [ -e ${file} ]; do sleep 0.05; done`;
