/** Covers what the command must not read or change in the folders that it is given, and keeps it covered. */
import { type FSWatcher, watch } from "node:fs";
import { dirname, join } from "node:path";
import { destinationOf, identityOf, ifReachable, linksBelow, linksOnTheWay, realPath, statOf } from "./paths.ts";
import type { Mount, View } from "./view.ts";

/** How often the host's list of sockets is read. */
const SOCKETS_MS = 500;

interface Covered {
  identity: string;
  /** The identity of its folder. */
  folder?: string;
  mounts: Mount[];
  isSocket: boolean;
  renewed?: true;
}

interface Running {
  /** Makes covers in the running sandbox. */
  mount(covers: Mount[]): void;
  hostSockets(): string[];
  /** Hears of each change in a folder that is watched, as that of a covered file is. */
  changed(path: string): void;
}

export class Protection {
  #running?: Running;
  #watchers = new Map<string, FSWatcher>();
  #covered = new Map<string, Covered>();
  /** The symlinks that lead to read-only files, with their targets. A symlink cannot be mounted on. */
  readonly links = new Map<string, string>();
  /** What would be read-only if it were there, such as the script that a dangling hook leads to. */
  readonly absent = new Set<string>();

  /** `listed` tells a socket that the policy lets through. */
  constructor(readonly view: View, readonly listed: (socket: string) => boolean) {}

  /** The paths that are covered, each with the identity of its file, which may have moved since. */
  get identities(): Map<string, string> {
    return new Map(this.#covered.entries().map(([path, { identity }]) => [path, identity]));
  }

  /** The covered files that have been replaced, moved or deleted. */
  get replaced(): string[] {
    return [...this.#covered].flatMap(([path, { identity, isSocket, renewed }]) =>
      !isSocket && (renewed || identityOf(path) !== identity) ? [path] : []
    );
  }

  /** Also what it leads to, and what the symlinks in it lead to. */
  readOnly(path: string): void {
    const real = realPath(path);
    for (const link of linksOnTheWay(path).filter((link) => this.view.isWritable(link))) {
      this.links.set(link, Deno.readLinkSync(link));
      this.view.pin(link);
    }
    if (!real) return void this.absent.add(destinationOf(path));
    if (real !== path) this.view.pin(real);
    if (!this.view.isWritable(real)) return;
    this.cover(real, real);
    for (const link of statOf(real)!.isDirectory() ? linksBelow(real) : []) this.readOnly(link);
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

  /** Shows one of our files in a file's place. */
  cover(path: string, source: string): Mount[] {
    const mounts = this.view.cover(path, source);
    this.#note(path, mounts);
    return mounts;
  }

  /**
   * Linux drops a mount when its file is replaced from outside, which is how editors and git save. So each such file
   * is covered again, as is each new socket.
   */
  keep(running: Running): Disposable {
    this.#running = running;
    for (const path of [...this.#covered.keys(), ...this.links.keys()]) this.watch(dirname(path));
    const timer = setInterval(() => this.hideSockets(running.hostSockets()), SOCKETS_MS);
    return {
      [Symbol.dispose]: () => {
        this.#running = undefined;
        clearInterval(timer);
        for (const watcher of this.#watchers.values()) watcher.close();
      },
    };
  }

  watch(folder: string): void {
    const heard = (event: string, name: string | null): void => {
      const path = join(folder, name ?? "");
      if (!this.#running) return;
      this.#renew(path, event === "rename");
      this.#running.changed(path);
    };
    ifReachable(() => this.#watchers.getOrInsertComputed(folder, () => watch(folder, heard).on("error", () => {})));
  }

  /** `replaced` is set where that is known, since a new file may get the inode of the one that was deleted. */
  #renew(path: string, replaced: boolean = false): void {
    const covered = this.#covered.get(path);
    const identity = covered && identityOf(path);
    // Where a folder above has moved, what stands at this path is the command's.
    if (!covered || !identity || realPath(path) !== path || identityOf(dirname(path)) !== covered.folder) return;
    if (identity === covered.identity && !replaced) return;
    [covered.identity, covered.renewed] = [identity, true];
    this.#running?.mount(covered.mounts);
  }

  #note(path: string, mounts: Mount[]): void {
    const identity = identityOf(path);
    if (!identity || mounts.length === 0) return;
    const isSocket = Boolean(statOf(path)?.isSocket());
    this.#covered.set(path, { identity, folder: identityOf(dirname(path)), mounts, isSocket });
    if (!this.#running) return;
    this.#running.mount(mounts);
    this.watch(dirname(path));
  }
}
