/** The command's own home. It stands where the user's does, and lasts between runs of one agent. */
import { closeSync, constants, openSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import { shortHash } from "../short_hash.ts";
import { foldersAbove, isWithin, lstatOf, realPath, statOf, textExactlyAt, textOf } from "./paths.ts";
import type { View } from "./view.ts";

/** Package managers' settings, and the lines in each that say which registry to use. */
const REGISTRY_SETTINGS: [file: string, line: RegExp][] = [
  [".npmrc", /^(?:@[\w.-]+:)?registry\s*=/],
  [".config/pip/pip.conf", /^(?:\[\w+\]|(?:extra-)?index[-_]url\s*=)/],
  [".pip/pip.conf", /^(?:\[\w+\]|(?:extra-)?index[-_]url\s*=)/],
  [".config/uv/uv.toml", /^(?:\[\[?\w+\]\]?|(?:index-url|url|default)\s*=)/],
  [".cargo/config.toml", /^(?:\[(?:source|registries)\.[\w"-]+\]|(?:replace-with|registry|index)\s*=)/],
  [".config/go/env", /^GO(?:PROXY|PRIVATE|NOSUMDB|SUMDB)=/],
];
const MAX_EDITED_BYTES = 16 * 1024 * 1024;

export class Home {
  /** As `HOME` has it, which may be through a symlink. */
  readonly written = resolve(homedir());
  readonly path = realPath(this.written) ?? this.written;
  /** Where the command's home is kept. */
  readonly kept: string;

  constructor(crabtrapHome: string, agent: string) {
    this.kept = join(crabtrapHome, "homes", `${agent.replace(/[^\w-]/g, "_")}-${shortHash(agent).slice(0, 8)}`);
  }

  /** Where a path of the policy or the PATH appears inside. A relative one starts at the working folder. */
  placeOf(path: string): string {
    const full = resolve(path.replace(/^~(?=\/|$)/, () => this.path));
    return isWithin(full, this.written) ? join(this.path, relative(this.written, full)) : full;
  }

  show(view: View): void {
    Deno.mkdirSync(this.kept, { recursive: true, mode: 0o700 });
    if (this.path !== "/") view.mount({ at: this.path, kind: "write", source: this.kept });
    if (this.written !== this.path) view.mount({ at: this.written, kind: "link", source: this.path });
  }

  /** Copies the user's choice of registries, without logins, unless the command has settings of its own. */
  copyRegistries(): void {
    for (const [file, wanted] of REGISTRY_SETTINGS) {
      const lines = textOf(join(this.path, file))?.split(/\r?\n/).filter((line) => wanted.test(line.trim())) ?? [];
      if (!lines.some((line) => line.includes("=")) || lstatOf(join(this.kept, file))) continue;
      const text = `${lines.join("\n").replace(/(?<=:\/\/)[^/\s]*@/g, "")}\n`;
      writeFileSync(this.#makeWay(file), text, { flag: "wx" });
    }
  }

  /** Changes a file of the command's home. Anything there but a plain file counts as empty, and is replaced. */
  edit(file: string, change: (text: string) => string): void {
    const path = this.#makeWay(file);
    const text = textExactlyAt(path, MAX_EDITED_BYTES) ?? "";
    const changed = change(text);
    if (changed === text) return;
    // The folder is held open, since another run's command could swap it for a symlink to one of the user's.
    using stack = new DisposableStack();
    const folder = `/proc/self/fd/${stack.adopt(openSync(dirname(path), constants.O_DIRECTORY), closeSync)}`;
    if (Deno.readLinkSync(folder) !== dirname(path)) return;
    rmSync(join(folder, basename(path)), { recursive: true, force: true });
    writeFileSync(join(folder, basename(path)), changed, { flag: "wx", encoding: "latin1", mode: 0o600 });
  }

  /** bubblewrap makes its mount points, and would follow a symlink that an earlier command left in the way. */
  clearMountPoints(view: View): void {
    for (const { at, source } of view.mounts) {
      if (at === this.path || view.holderOf(resolve(at, ".."))?.source !== this.kept) continue;
      const point = this.#makeWay(relative(this.path, at));
      const [found, folder] = [lstatOf(point), !source || statOf(source)?.isDirectory()];
      if (found && !(folder ? found.isDirectory() : found.isFile())) rmSync(point, { recursive: true });
    }
  }

  /** Makes the folders above a file of the command's home, as real folders, and returns the file's path. */
  #makeWay(file: string): string {
    const path = join(this.kept, file);
    for (const folder of foldersAbove(path).filter((above) => isWithin(above, this.kept)).reverse()) {
      if (lstatOf(folder)?.isDirectory() === false) Deno.removeSync(folder);
      Deno.mkdirSync(folder, { recursive: true });
    }
    return path;
  }
}
