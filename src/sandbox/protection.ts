/** Covers what the command must not read or change in the folders that it is given, and keeps it covered. */
import type { Buffer } from "node:buffer";
import { readFileSync, watch, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { identityOf, linksOnTheWay, lstatOf, realPath } from "./paths.ts";
import { hostSockets } from "./sockets.ts";
import type { Mount, View } from "./view.ts";

/** How often the host's list of sockets is read. */
const SOCKETS_MS = 500;

interface Covered {
  identity: string;
  mounts: Mount[];
  /** Brings a copy with placeholders up to date. */
  refresh?: () => void;
}

export class Protection {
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

  /** Returns the covers that are new. */
  hideSockets(sockets: string[]): Mount[] {
    return sockets.filter((path) => !this.listed(path)).flatMap((path) =>
      this.#covered.has(path) ? this.#renew(path) : this.#note(path, this.view.hide(path))
    );
  }

  /** Shows `masked(path)` in a file's place, if that gives anything. */
  mask(path: string, masked: (path: string) => Buffer | undefined): void {
    const content = this.view.placesOf(path).length > 0 && masked(path);
    if (!content) return;
    const copy = this.view.newFile(content);
    this.#note(path, this.view.cover(path, copy), () => writeFileSync(copy, masked(path) ?? readFileSync(path)));
  }

  /**
   * Linux drops a mount when its file is replaced from outside, which is how editors and git save. So each such file
   * is covered again, as is each new socket. `mount` makes covers in the running sandbox.
   */
  keep(mount: (covers: Mount[]) => void, onChange: (path: string) => void): Disposable {
    const stack = new DisposableStack();
    for (const folder of new Set([...this.#covered.keys(), ...this.links.keys()].map((path) => dirname(path)))) {
      const watcher = watch(folder, (_, name) => {
        mount(this.#renew(join(folder, name ?? "")));
        onChange(join(folder, name ?? ""));
      });
      stack.adopt(watcher.on("error", () => {}), () => watcher.close());
    }
    stack.adopt(setInterval(() => mount(this.hideSockets(hostSockets())), SOCKETS_MS), clearInterval);
    return stack;
  }

  #renew(path: string): Mount[] {
    const covered = this.#covered.get(path);
    const identity = covered && identityOf(path);
    // Where a folder above has moved, the command may have put a symlink to anything.
    if (!covered || !identity || realPath(path) !== path) return [];
    if (lstatOf(path)?.isFile()) covered.refresh?.();
    if (identity === covered.identity) return [];
    covered.identity = identity;
    return covered.mounts;
  }

  #note(path: string, mounts: Mount[], refresh?: () => void): Mount[] {
    const identity = identityOf(path);
    if (identity && mounts.length > 0) this.#covered.set(path, { identity, mounts, refresh });
    return mounts;
  }
}
