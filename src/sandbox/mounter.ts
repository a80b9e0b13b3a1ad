/** Mounts in the command's namespace as it runs. There a read-only file is its own source, and our files are in sight. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, openSync } from "node:fs";
import type { Plan } from "./link.ts";
import { identityOf, lstatOf } from "./paths.ts";
import type { Mount } from "./view.ts";

const O_PATH = 0o10000000;
/** The command can see, and so stop, the process that mounts a link. Covers wait behind that. */
const LINK_MS = 5000;

export class Mounter {
  /** Of the sandbox's first process. */
  #pid: string;

  constructor(readonly programs: Plan["programs"], infoFile: string) {
    this.#pid = `${JSON.parse(Deno.readTextFileSync(infoFile))["child-pid"]}`;
  }

  async mount(mount: Mount): Promise<void> {
    if (!this.#isDone(mount)) await (mount.kind === "link" ? this.#link(mount) : this.#cover(mount));
  }

  async #cover({ at, source }: Mount): Promise<void> {
    const bind = (options: string) => succeeds([...this.#bind(), "-o", options, source!, at]);
    // Making it read-only fails unless the flags that the host has set are given again.
    const mounted = this.programs.mount && (await bind("ro,nosuid,nodev") || await bind("ro,nosuid,nodev,noexec"));
    if (!mounted && lstatOf(this.#inside(at))) throw new Error(`${at} changed outside, and could not be covered again`);
  }

  /** Mounts a symlink itself. If that fails, the read-only file under it stays in sight. */
  async #link(link: Mount): Promise<void> {
    // `mount` follows a symlink, unless it is named by a descriptor. The sandbox's /proc shows only its own processes.
    const file = openSync(this.#inside(link.source!), O_PATH | constants.O_NOFOLLOW);
    const command = [this.programs.nsenter!, "-t", this.#pid, "-p", ...this.#bind(), "/proc/self/fd/0", link.at];
    await succeeds(command, file, LINK_MS).finally(() => closeSync(file));
  }

  /** A symlink at the place is one of ours, which `mount` would follow. */
  #isDone({ at, source }: Mount): boolean {
    const place = this.#inside(at);
    return lstatOf(place)?.isSymbolicLink() ||
      (source !== at && identityOf(place) === identityOf(this.#inside(source!)));
  }

  #bind(): string[] {
    return [this.programs.mount!, "-N", this.#pid, "-n", "-c", "--bind"];
  }

  #inside(path: string): string {
    return `/proc/${this.#pid}/root${path}`;
  }
}

export async function succeeds([program, ...args]: string[], input?: number, timeout?: number): Promise<boolean> {
  const child = spawn(program, args, {
    stdio: [input ?? "ignore", "ignore", "ignore"],
    env: {},
    timeout,
    killSignal: "SIGKILL",
  });
  return (await once(child, "exit"))[0] === 0;
}
