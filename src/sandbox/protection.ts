/** Covers what the command must not read or change in the folders that it is given, and keeps it covered. */
import { type FSWatcher, watch, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { identityOf, ifReachable, linksOnTheWay, lstatOf, realPath } from "./paths.ts";
import { hostSockets } from "./sockets.ts";
import type { Given } from "./stand_ins.ts";
import type { Mount, View } from "./view.ts";

/** How often the host's list of sockets is read. */
const SOCKETS_MS = 500;

interface Covered {
  identity: string;
  mounts: Mount[];
  /** Brings a copy with placeholders up to date. */
  refresh?: () => void;
}

interface Running {
  /** Makes covers in the running sandbox. */
  mount(covers: Mount[]): void;
  /** Hears of each change beside a covered file. */
  changed(path: string): void;
}

export class Protection {
  #running?: Running;
  #watchers = new Map<string, FSWatcher>();
  #covered = new Map<string, Covered>();
  /** The symlinks that lead to read-only files, with their targets. A symlink cannot be mounted on. */
  readonly links = new Map<string, string>();

  /** `listed` tells a socket that the policy lets through. */
  constructor(readonly view: View, readonly listed: (socket: string) => boolean) {}

  /** The paths that are covered, each with the identity of its file, which may have moved since. */
  get identities(): Map<string, string> {
    return new Map(this.#covered.entries().map(([path, { identity }]) => [path, identity]));
  }

  get masked(): string[] {
    return [...this.#covered].filter(([, { refresh }]) => refresh).map(([path]) => path);
  }

  readOnly(path: string): void {
    const real = realPath(path);
    const links = real ? linksOnTheWay(path) : lstatOf(path) ? [path] : [];
    for (const link of links.filter((link) => this.view.isWritable(link))) {
      this.links.set(link, Deno.readLinkSync(link));
      this.view.pin(link);
    }
    if (real && this.view.isWritable(real)) this.#note(real, this.view.cover(real, real));
  }

  /** Read-only, and no other file can come to stand at its path. */
  fix(path: string): void {
    this.view.pin(realPath(path) ?? path);
    this.readOnly(path);
  }

  hide(path: string): void {
    this.view.pin(path);
    this.#note(path, this.view.hide(path));
  }

  hideSockets(sockets: string[]): void {
    for (const path of sockets.filter((path) => !this.listed(path))) {
      if (this.#covered.has(path)) this.#renew(path);
      else this.#note(path, this.view.hide(path));
    }
  }

  /** Shows a copy with placeholders in a file's place, if it needs any. */
  mask(path: string, masked: Given["masked"]): void {
    const { content, changed } = masked(path);
    if (!changed) return;
    const copy = this.view.newFile(content);
    this.#note(path, this.view.cover(path, copy), () => writeFileSync(copy, masked(path).content));
  }

  /**
   * Linux drops a mount when its file is replaced from outside, which is how editors and git save. So each such file
   * is covered again, as is each new socket.
   */
  keep(running: Running): Disposable {
    this.#running = running;
    for (const path of [...this.#covered.keys(), ...this.links.keys()]) this.#watch(dirname(path));
    const timer = setInterval(() => this.hideSockets(hostSockets()), SOCKETS_MS);
    return {
      [Symbol.dispose]: () => {
        this.#running = undefined;
        clearInterval(timer);
        for (const watcher of this.#watchers.values()) watcher.close();
      },
    };
  }

  #watch(folder: string): void {
    this.#watchers.getOrInsertComputed(folder, () =>
      watch(folder, (_, name) => {
        const path = join(folder, name ?? "");
        this.#renew(path);
        this.#running?.changed(path);
      }).on("error", () => {}));
  }

  #renew(path: string): void {
    const covered = this.#covered.get(path);
    const identity = covered && identityOf(path);
    // Where a folder above has moved, the command may have put a symlink to anything.
    if (!covered || !identity || realPath(path) !== path) return;
    covered.refresh?.();
    if (identity === covered.identity) return;
    covered.identity = identity;
    this.#running?.mount(covered.mounts);
  }

  #note(path: string, mounts: Mount[], refresh?: () => void): void {
    const identity = identityOf(path);
    if (!identity || mounts.length === 0) return;
    this.#covered.set(path, { identity, mounts, refresh });
    if (!this.#running) return;
    this.#running.mount(mounts);
    ifReachable(() => this.#watch(dirname(path)));
  }
}
