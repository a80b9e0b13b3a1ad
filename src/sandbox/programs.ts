/** The programs that we run outside the sandbox, to make it. */
import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { UserError } from "../errors.ts";
import { isProgram, isWithin, pathFolders, realPath } from "./paths.ts";

const SYSTEM_FOLDERS = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"];

export class Programs {
  #onPath: string[];

  /** An earlier command may have left a program of its own in a `writable` folder, such as `.venv/bin`. */
  constructor(writable: string[]) {
    const planted = (folder: string): boolean =>
      writable.some((place) => isWithin(folder, place) || isWithin(realPath(folder) ?? folder, place));
    this.#onPath = pathFolders().filter((folder) => SYSTEM_FOLDERS.includes(folder) || !planted(folder));
  }

  onPath(name: string, folders: string[] = this.#onPath): string | undefined {
    return folders.map((folder) => join(folder, name)).find(isProgram);
  }

  find(name: string): string | undefined {
    return this.onPath(name) ?? this.onPath(name, SYSTEM_FOLDERS);
  }

  need(name: string, inPackage: string = name): string {
    const found = this.find(name);
    if (!found) throw noSandbox(`${name} is not on the PATH. Install the package ${inPackage}`);
    return found;
  }
}

export const noSandbox = (why: string): UserError =>
  new UserError(`Cannot isolate the command: ${why}. To run it without a sandbox, add --no-isolate.`);

/** What a program prints, as items that each end in a NUL. */
export async function itemsFrom(program: string, args: string[], input?: Uint8Array): Promise<string[]> {
  // A partial clone would fetch what it lacks, through whatever program its config names.
  const env = { GIT_ALLOW_PROTOCOL: "none" };
  const stdin = input ? "piped" : "null";
  const child = new Deno.Command(program, { args, env, stdin, stdout: "piped", stderr: "null" }).spawn();
  // git stops reading at a line that it cannot parse.
  if (input) ReadableStream.from([input]).pipeTo(child.stdin).catch(() => {});
  return Buffer.from((await child.output()).stdout).toString().split("\0").slice(0, -1);
}

/** The installed command's folder, which may lie in the project. The running proxy loads more of its code from there. */
export function ownCode(): string | undefined {
  const main = fileURLToPath(Deno.mainModule);
  return main.endsWith(".js") && !isWithin(Deno.cwd(), dirname(main)) ? dirname(main) : undefined;
}
