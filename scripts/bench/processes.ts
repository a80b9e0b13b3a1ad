/** Finds, starts and measures the programs of a run, each held to one core. */
import { existsSync, globSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

const PATIENCE_MS = 60_000;
const NOBODY = 65534;
/** /proc counts CPU time in hundredths of a second. */
const TICK_US = 10_000;

/** Before a command: the benchmark keeps itself to one core, as a user's shell does not. */
export const ANY_CORE = ["taskset", "ffffffff"];

export class MissingProgram extends Error {}

export function findProgram(name: string): string {
  const folders = [
    ...Deno.env.get("PATH")!.split(":"),
    "/usr/sbin",
    join(homedir(), ".cache", "crabtrap-bench", "bin"),
    ...globSync("/usr/lib/postgresql/*/bin"),
  ];
  const path = folders.map((folder) => join(folder, name)).find(existsSync);
  if (!path) throw new MissingProgram(`${name} is missing; install it with scripts/bench/install.sh.`);
  return path;
}

/** Runs a program to its end, and returns all that it printed. */
export async function outputOf([program, ...args]: string[], options: Deno.CommandOptions = {}): Promise<string> {
  const { success, stdout, stderr } = await new Deno.Command(program, { args, ...options }).output();
  const text = new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr);
  if (!success) throw new Error(`${program} failed: ${text}`);
  return text;
}

/** Postgres refuses to run as root, and Squid leaves root for a user who could not read its files. */
export function unprivileged(folder: string): Deno.CommandOptions {
  Deno.mkdirSync(folder, { mode: 0o700 });
  if (Deno.uid() !== 0) return { cwd: folder };
  Deno.chownSync(folder, NOBODY, NOBODY);
  return { cwd: folder, uid: NOBODY, gid: NOBODY };
}

export function freePort(): number {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

/** The cores that this process may use. */
export function allowedCores(): number[] {
  const list = Deno.readTextFileSync("/proc/self/status").match(/Cpus_allowed_list:\s*(\S+)/)![1];
  return list.split(",").flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
}

/** Polls until `done`, and says whether that came in time. */
export async function eventually(done: () => Promise<boolean>): Promise<boolean> {
  const deadline = performance.now() + PATIENCE_MS;
  while (!await done()) {
    if (performance.now() > deadline) return false;
    await delay(100);
  }
  return true;
}

export interface Server extends AsyncDisposable {
  pid: number;
  /** What it has written to stderr so far. */
  log(): string;
  /** CPU time so far, with that of its children. */
  cpuMicros(): number;
}

export interface ServerOptions extends Deno.CommandOptions {
  core: number;
  port: number;
  stopSignal?: Deno.Signal;
}

/** Starts a server and waits until it listens. It is stopped with its scope. */
export async function startServer(command: string[], options: ServerOptions): Promise<Server> {
  const { core, port, stopSignal = "SIGTERM", ...rest } = options;
  const args = ["-c", String(core), ...command];
  const child = new Deno.Command("taskset", { ...rest, args, stdin: "null", stdout: "null", stderr: "piped" }).spawn();
  let log = "";
  const logged = child.stderr.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (log += text) }));
  let ended = false;
  const exit = child.status.then(() => ended = true);
  const stop = async (): Promise<void> => {
    if (!ended) child.kill(stopSignal);
    await exit;
  };
  if (!await eventually(async () => ended || await listens(port)) || ended) {
    await stop();
    await logged;
    throw new Error(`${command[0]} did not start:\n${log}`);
  }
  const { pid } = child;
  return { pid, log: () => log, cpuMicros: () => treeTicks(pid) * TICK_US, [Symbol.asyncDispose]: stop };
}

function listens(port: number): Promise<boolean> {
  return Deno.connect({ hostname: "127.0.0.1", port }).then((socket) => (socket.close(), true), () => false);
}

function treeTicks(root: number): number {
  const all = globSync("/proc/[0-9]*/stat").flatMap(readStat);
  const total = (pid: number): number =>
    all.reduce((sum, each) => sum + (each.pid === pid ? each.ticks : each.parent === pid ? total(each.pid) : 0), 0);
  return total(root);
}

function readStat(path: string): { pid: number; parent: number; ticks: number }[] {
  try {
    const text = Deno.readTextFileSync(path);
    const fields = text.slice(text.lastIndexOf(")") + 2).split(" ").map(Number);
    // User and system time, its own and that of the children it has waited for.
    return [{ pid: parseInt(text), parent: fields[1], ticks: fields[11] + fields[12] + fields[13] + fields[14] }];
  } catch {
    return []; // It ended after it was listed.
  }
}
