import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { testAuthority } from "../support/certificates.ts";
import { crabtrap, ROOT, tempFolder, testUnless } from "../support/command.ts";
import { allowing } from "../support/proxy.ts";

/** The path of a client program in this folder. */
export const client = (name) => join(import.meta.dirname, name);

/** Runs a command under `crabtrap run`, with only this origin allowed. It must succeed. The counts are the summary's. */
export async function throughRun(origin, command, { args = [], env = {}, cwd = undefined, read = [] } = {}) {
  using folder = tempFolder();
  const policy = folder.write("bot.yaml", { ...allowing(origin), sandbox: { read: [ROOT, ...read] } });
  const { code, stdout, stderr } = await crabtrap(["run", "--policy", policy, ...args, "--", ...command], {
    cwd: cwd ?? folder.path,
    env: { CRABTRAP_UPSTREAM_CA: testAuthority().certPath, DENO_NO_UPDATE_CHECK: "1", ...env },
  });
  assert.equal(code, 0, stdout + stderr);
  const [allowed, denied] = stderr.match(/(\d+) allowed, (\d+) denied/).slice(1).map(Number);
  return { stdout, stderr, allowed, denied };
}

/** The same, where every request that the origin gets must have passed the proxy. It returns what was printed. */
export async function proxied(origin, command, options = {}) {
  const before = origin.requests.length;
  const { stdout, stderr, allowed, denied } = await throughRun(origin, command, options);
  assert.ok(allowed > 0, stderr);
  assert.deepEqual([allowed, denied], [origin.requests.length - before, 0], stderr);
  return stdout;
}

/** A test that needs these Python modules. */
export function testWithPython(modules, name, body) {
  const find = "import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1:])))";
  const found = spawnSync("python3", ["-c", find, ...modules]).status === 0;
  testUnless(found ? undefined : `Python's ${modules.join(" and ")}`, name, body);
}
