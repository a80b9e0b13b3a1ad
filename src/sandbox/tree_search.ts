/** Finds files by name in large trees. It remembers each folder between runs, and lists again only those that changed. */
import { Buffer } from "node:buffer";
import { accessSync, constants } from "node:fs";
import { dirname, join } from "node:path";
import { writeWhole } from "../files.ts";
import type { Steps } from "../request/steps.ts";
import { shortHash } from "../short_hash.ts";
import { ifReachable, lstatOf, textOf } from "./paths.ts";

/** On the coarsest file systems, a second change within this time may leave a folder's times as they were. */
const TICK_MS = 2000;
/** Listing fewer folders costs less than saving them. */
const WORTH_SAVING = 500;
/** Linux's limit, less room for a file's name. */
const MAX_FOLDER_BYTES = 4096 - 256;
const UID = Deno.uid();

/** A folder as it was last listed. */
interface Folder {
  name: string;
  /** Its inode and times. Absent where it must be listed again. */
  stamp?: number[];
  wanted?: string[];
  below?: Folder[];
}

export interface Found {
  /** Those whose names match, and every socket, pipe and device. */
  paths: string[];
  /** Folders that we may not list, and which so may hold anything. */
  locked: string[];
  /** Paths that we cannot open, since they are too long or not UTF-8. */
  unreachable: string[];
}

export class TreeSearch {
  #file: string;
  #roots: Map<string, Folder>;
  #listed = 0;

  /** `store` is a folder that the command cannot reach, and `key` names this set of trees in it. */
  constructor(readonly names: RegExp, readonly skipped: string[], store: string, key: string) {
    this.#file = join(store, `${shortHash(`${names} ${key}`)}.json`);
    this.#roots = new Map(JSON.parse(textOf(this.#file) ?? "[]"));
  }

  find(roots: string[]): Found {
    for (const steps = this.search(roots);;) {
      const { done, value } = steps.next();
      if (done) return value;
    }
  }

  /** A folder a step. It does not enter those whose names are `passedOver`. */
  *search(roots: string[], passedOver: string[] = []): Steps<Found> {
    const found: Found = { paths: [], locked: [], unreachable: [] };
    const folders = roots.map((root): [string, Folder] => [root, this.#roots.getOrInsert(root, { name: root })]);
    for (const [path, folder] of folders) {
      yield;
      if (this.skipped.includes(path)) continue;
      if (!this.#update(path, folder)) {
        if (lstatOf(path)?.isDirectory()) found.locked.push(path);
        continue;
      }
      const above = path === "/" ? path : `${path}/`;
      for (const name of folder.wanted ?? []) (isMangled(name) ? found.unreachable : found.paths).push(above + name);
      for (const next of folder.below ?? []) {
        const path = above + next.name;
        if (isMangled(next.name) || isTooLong(path)) found.unreachable.push(path);
        else if (!passedOver.includes(next.name)) folders.push([path, next]);
      }
    }
    if (this.#listed > WORTH_SAVING) this.#save();
    return found;
  }

  /** Lists a folder if it has changed, and says whether it can be listed. No program can set a change time back. */
  #update(path: string, folder: Folder): boolean | undefined {
    return ifReachable(() => {
      // Twice as fast as that of `node:fs`.
      const { isDirectory, ino, ctime, mtime, uid, mode } = Deno.lstatSync(path);
      if (!isDirectory) return false;
      const stamp = [ino!, ctime!.getTime(), mtime!.getTime()];
      if (folder.stamp?.every((part, index) => part === stamp[index])) return true;
      // One that can be listed and not entered is locked too. Asking takes as long as the `lstat`.
      if (uid !== UID || !(mode! & constants.S_IXUSR)) accessSync(path, constants.X_OK);
      this.#list(path, folder);
      folder.stamp = Date.now() - ctime!.getTime() > TICK_MS ? stamp : undefined;
      if (folder.stamp) this.#listed++;
      return true;
    });
  }

  #list(path: string, folder: Folder): void {
    const entries = [...Deno.readDirSync(path)];
    const known = new Map(folder.below?.map((it) => [it.name, it]));
    const isSpecial = (entry: Deno.DirEntry): boolean => !entry.isFile && !entry.isDirectory && !entry.isSymlink;
    folder.wanted = entries.filter((entry) => isSpecial(entry) || this.names.test(entry.name)).map(({ name }) => name);
    folder.below = entries.filter((entry) => entry.isDirectory).map(({ name }) => known.get(name) ?? { name });
  }

  #save(): void {
    Deno.mkdirSync(dirname(this.#file), { recursive: true });
    // Most lists are empty.
    writeWhole(
      this.#file,
      JSON.stringify([...this.#roots], (key, value) => key && value?.length === 0 ? undefined : value),
    );
    this.#listed = 0;
  }
}

/** Deno turns bytes that are not UTF-8 into this character, and can then not open the file. */
const isMangled = (name: string): boolean => name.includes("\ufffd");
const isTooLong = (path: string): boolean =>
  path.length * 3 > MAX_FOLDER_BYTES && Buffer.byteLength(path) > MAX_FOLDER_BYTES;
