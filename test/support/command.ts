import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";

/** How long any one wait may take on a busy machine. */
export const PATIENCE_MS = 120_000;

/** Waits until `check` gives something true, and returns that. */
export async function eventually(check) {
  for (const end = performance.now() + PATIENCE_MS; performance.now() < end; await sleep(10)) {
    const found = await check();
    if (found) return found;
  }
  throw new Error(`never true: ${check}`);
}

/** Asserts what `read` gives, where that takes a while to come about. A failure shows what it gave last. */
export async function becomes(read, expected) {
  const end = performance.now() + PATIENCE_MS;
  let found;
  while (!isDeepStrictEqual(found = await read(), expected) && performance.now() < end) await sleep(10);
  assert.deepEqual(found, expected);
}

export const ROOT = join(import.meta.dirname, "..", "..");

/** The command under test: the sources, unless CRABTRAP_TEST_COMMAND names an executable. */
export const COMMAND = Deno.env.has("CRABTRAP_TEST_COMMAND")
  ? [Deno.env.get("CRABTRAP_TEST_COMMAND")]
  : [Deno.execPath(), "run", "-A", "--config", join(ROOT, "deno.json"), join(ROOT, "main.ts")];

/** Nothing of the developer's own set-up reaches a test, least of all a real judge or database. */
function cleanEnvironment() {
  const kept = Object.entries(Deno.env.toObject()).filter(([name]) => !/^(CRABTRAP|OPENAI)_|_proxy$/i.test(name));
  return { ...Object.fromEntries(kept), NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1" };
}

/** The children of a program that was killed may write for a moment longer. */
function removeFolder(path, triesLeft = 50) {
  try {
    Deno.removeSync(path, { recursive: true });
  } catch (error) {
    if (triesLeft === 0 || !existsSync(path)) throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
    removeFolder(path, triesLeft - 1);
  }
}

/** A folder that is deleted with its scope. */
export function tempFolder() {
  const path = Deno.makeTempDirSync({ prefix: "crabtrap-test-" });
  return {
    path,
    /** Writes a file and returns its path. An object is written as JSON, which is YAML too. */
    write(name, content) {
      const file = join(path, name);
      Deno.mkdirSync(join(file, ".."), { recursive: true });
      const plain = typeof content === "string" || content instanceof Uint8Array;
      Deno.writeFileSync(file, Buffer.from(plain ? content : JSON.stringify(content, null, 2)));
      return file;
    },
    [Symbol.dispose]: () => removeFolder(path),
  };
}

/** On a machine without bubblewrap, tests of other things than the sandbox still run their `crabtrap run`. */
function runnable(args) {
  const at = args.findIndex((word, index) => word === "run" && args[index + 1] === "--policy");
  return at < 0 || findProgram("bwrap") || args.includes("--no-isolate")
    ? args
    : args.toSpliced(at + 1, 0, "--no-isolate");
}

/** Starts a program and collects what it prints. It is killed with its scope. */
export function start([program, ...args], { env = {}, cwd = undefined, stdin = undefined } = {}) {
  const child = spawn(program, runnable(args), { env: { ...cleanEnvironment(), ...env }, cwd });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
      child.emit("output");
    });
  }
  child.stdin.on("error", () => {}).end(stdin);
  const exited = once(child, "close").then(([code, signal]) => ({ code, signal, ...output }));
  // `child.kill` sends only its first signal.
  const signal = (name) => {
    try {
      if (child.exitCode === null && child.signalCode === null) Deno.kill(child.pid, name);
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) throw error;
    }
  };
  return {
    pid: child.pid,
    output,
    exited,
    signal,
    /** Waits until the program has printed something that matches, and returns the match. */
    async printed(pattern, stream = "stderr") {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      while (!pattern.test(output[stream])) {
        const more = once(child, "output", { signal }).then(() => false, () => true);
        const ended = await Promise.race([more, exited]);
        if (ended && !pattern.test(output[stream])) throw new Error(`never printed ${pattern}:\n${output.stderr}`);
      }
      return output[stream].match(pattern);
    },
    async [Symbol.asyncDispose]() {
      signal("SIGKILL");
      await exited;
    },
  };
}

/** Runs a program to its end: `{ code, stdout, stderr }`. */
export const run = (command, options = {}) => start(command, options).exited;

/** Runs crabtrap to its end, in a home folder of its own unless one is given. */
export async function crabtrap(args, { home = undefined, env = {}, ...options } = {}) {
  using scratch = tempFolder();
  return await run([...COMMAND, ...args], { env: { CRABTRAP_HOME: home ?? scratch.path, ...env }, ...options });
}

export const jsonLines = (text) => text.split("\n").filter(Boolean).map((line) => JSON.parse(line));

/** A test that needs something from outside. Without it the test is skipped, except in CI, where it fails. */
export function testUnless(missing, name, body) {
  if (!missing) return Deno.test(name, body);
  Deno.test({ name: `${name} (needs ${missing})`, ignore: Deno.env.get("CI") !== "true" }, () => {
    throw new Error(`This test needs ${missing}.`);
  });
}

export function findProgram(name) {
  return Deno.env.get("PATH").split(":").map((folder) => join(folder, name)).find(existsSync);
}

/** A test that needs these programs on the PATH. */
export const testWith = (programs, name, body) => testUnless(programs.find((p) => !findProgram(p)), name, body);
