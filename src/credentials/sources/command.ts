import { execFile } from "node:child_process";
import { homedir } from "node:os";
import { delimiter, isAbsolute, resolve, sep } from "node:path";
import { promisify } from "node:util";
import { shortened } from "../../text.ts";
import type { Credential } from "./source.ts";

/** Time enough for a person to unlock a password manager. */
const TIMEOUT_MS = 60_000;
const MAX_OUTPUT_BYTES = 64 * 1024;

/** It runs outside the sandbox, so neither it nor its settings may come from the folder that the agent writes. */
export async function fromCommand([program, ...args]: string[]): Promise<Credential> {
  const work = Deno.cwd();
  const isAgents = (folder: string): boolean => work !== homedir() && (resolve(folder) + sep).startsWith(work + sep);
  const PATH = (Deno.env.get("PATH") ?? "").split(delimiter).filter((folder) =>
    isAbsolute(folder) && !isAgents(folder)
  );
  const running = promisify(execFile)(program, args, {
    cwd: sep,
    env: { ...Deno.env.toObject(), PATH: PATH.join(delimiter) },
    timeout: TIMEOUT_MS,
    killSignal: "SIGKILL",
    maxBuffer: MAX_OUTPUT_BYTES,
  });
  running.child.stdin?.end();
  // The error's own message would quote the arguments, which may hold a password.
  const { stdout } = await running.catch(({ code, killed, stderr = "" }) => {
    if (code === "ENOENT") throw new Error(`${program} is not on the PATH`);
    const said = shortened(stderr.trim().split("\n").at(-1), 200);
    throw new Error(`${program} ${killed ? "took too long" : `failed with ${code}`}${said && `: ${said}`}`);
  });
  return { value: stdout.trim() };
}
