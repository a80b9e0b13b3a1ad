/** The files that an isolated command sees. Nothing is there unless it is shown. */
import { type Stats, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { foldersAbove, isWithin, realPath, statOf } from "./paths.ts";

/** Where the files that we make for the command appear. */
export const OWN_FOLDER = "/run/crabtrap";

export interface Mount {
  at: string;
  /** A `scratch` folder is in memory and starts empty. A `link` is a symlink to `source`. */
  kind: "read" | "write" | "device" | "scratch" | "link";
  /** A real path of the host. */
  source?: string;
}

const FLAGS = { read: "--ro-bind", write: "--bind", device: "--dev-bind", scratch: "--tmpfs", link: "--symlink" };

export class View {
  #mounts = new Map<string, Mount>();
  #pinned = new Set<string>();
  #made = 0;
  #emptyFile: string;
  #emptyFolder: string;

  /** `folder` appears as `OWN_FOLDER`. Nothing in the `hidden` paths is ever shown. */
  constructor(readonly folder: string, readonly hidden: string[]) {
    this.#emptyFile = this.newFile("");
    Deno.mkdirSync(this.#emptyFolder = join(folder, "empty"));
    this.mount({ at: OWN_FOLDER, kind: "read", source: folder });
  }

  /** Each comes after those that it lies in. */
  get mounts(): Mount[] {
    return [...this.#mounts.values()].sort((a, b) => a.at.length - b.at.length);
  }

  /** Where nothing can be written. A read-only mount does not make a socket or a pipe look so. */
  get readOnlyPlaces(): string[] {
    const isStored = (stats?: Stats): boolean => Boolean(stats?.isFile() || stats?.isDirectory());
    return this.mounts.filter(({ kind, source }) => kind === "read" && isStored(statOf(source!))).map(({ at }) => at);
  }

  mount(mount: Mount): void {
    this.#mounts.set(mount.at, mount);
  }

  /** Shows a path of the host, if it exists and is not shown already. */
  show(path: string, kind: "read" | "write" | "device", place: string = path): void {
    const [source, at] = [realPath(path), this.#pastLinks(place)];
    if (!source || this.hidden.some((hidden) => isWithin(source, hidden))) return;
    const holder = this.holderOf(at);
    if (!this.shows(at) || (kind !== "read" && holder?.kind !== kind)) return this.mount({ at, kind, source });
    // The symlink is there, but perhaps not what it leads to.
    if (source !== at && this.placesOf(source).length === 0) this.show(source, kind);
  }

  /** Whether the command finds the host's own file at this path. */
  shows(path: string): boolean {
    const { at, source } = this.holderOf(this.#pastLinks(path)) ?? {};
    return source !== undefined && source === realPath(at!);
  }

  /** Where a path leads through the symlinks that we make, such as `/bin`. */
  #pastLinks(path: string): string {
    const holder = this.holderOf(path);
    return holder?.kind === "link" ? join(holder.source!, relative(holder.at, path)) : path;
  }

  holderOf(at: string): Mount | undefined {
    return [at, ...foldersAbove(at), "/"].values().map((path) => this.#mounts.get(path)).find(Boolean);
  }

  /** Everywhere that a real path of the host appears. */
  placesOf(path: string): string[] {
    return [...this.#mounts.values()].flatMap((mount) => {
      if (mount.kind === "link" || !mount.source || !isWithin(path, mount.source)) return [];
      const at = join(mount.at, relative(mount.source, path));
      return this.holderOf(at) === mount ? [at] : [];
    });
  }

  isWritable(path: string): boolean {
    return this.placesOf(path).some((at) => this.holderOf(at)!.kind === "write");
  }

  /** Puts `source`, read-only, wherever a real path of the host appears. */
  cover(path: string, source: string): Mount[] {
    const covers = this.placesOf(path).map((at): Mount => ({ at, kind: "read", source }));
    for (const cover of covers) this.mount(cover);
    return covers;
  }

  hide(path: string): Mount[] {
    return this.cover(path, statOf(path)?.isDirectory() ? this.#emptyFolder : this.#emptyFile);
  }

  /** Keeps the folders above a path from being renamed, which would let another file take its place. */
  pin(path: string): void {
    for (const folder of this.placesOf(path).flatMap(foldersAbove)) this.#pinned.add(folder);
  }

  /** Puts our own text in the place of a system file, even where that is a symlink that leads out of sight. */
  replace(path: string, source: string): void {
    const at = realPath(path);
    if (at) this.mount({ at, kind: "read", source });
  }

  newFile(content: string | Uint8Array): string {
    const path = join(this.folder, `${this.#made++}`);
    writeFileSync(path, content);
    return path;
  }

  /** Where one of the files that we made appears. */
  ownPlaceOf(file: string): string {
    return join(OWN_FOLDER, relative(this.folder, file));
  }

  /** A cover, with its source as that is found inside. One that is not ours is in sight at the cover's own place. */
  seenFromInside(cover: Mount): Mount {
    return { ...cover, source: isWithin(cover.source!, this.folder) ? this.ownPlaceOf(cover.source!) : cover.at };
  }

  /** The mounts at the chosen places, as arguments for bubblewrap. */
  toArguments(chosen: (at: string) => boolean): string[] {
    return this.mounts.filter(({ at }) => chosen(at)).flatMap((mount) => {
      // Where the policy lists the folder above, the host's own symlink is there.
      if (mount.kind === "link" && this.shows(dirname(mount.at))) return [];
      const words = [FLAGS[mount.kind], ...mount.source ? [mount.source] : [], mount.at];
      const pins = [...this.#pinned].filter((folder) => folder !== mount.at && this.holderOf(folder) === mount);
      if (mount.kind !== "write" || pins.length === 0) return words;
      // Linux refuses to rename a folder that is mounted on, even where a later mount covers that. Left in sight, the
      // mounts would make moves between those folders fail.
      return [...words, ...pins.sort((a, b) => b.length - a.length).flatMap((pin) => ["--tmpfs", pin]), ...words];
    });
  }
}
