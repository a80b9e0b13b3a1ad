/** Finds files by name in large trees. It remembers each folder between runs, and lists again only those that changed. */
import { Buffer } from "node:buffer";
import { accessSync, constants, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeWhole } from "../files.ts";
import { shortHash } from "../short_hash.ts";
import { ifReachable, lstatOf, textOf } from "./paths.ts";

/** On the coarsest file systems, a second change within this time may leave a folder's times as they were. */
const TICK_MS = 2000;
/** Listing fewer folders costs less than saving them. */
const WORTH_SAVING = 500;
/** Linux's limit, less room for a file's name. */
const MAX_FOLDER_BYTES = 4096 - 256;

/** What tells that a folder is unchanged, its subfolders, and the names in it that are wanted. */
type Listing = [stamp: string, folders: string[], wanted: string[]];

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
  #known: Record<string, Listing>;
  #listed = 0;

  /** `store` is a folder that the command cannot reach, and `key` names this set of trees in it. */
  constructor(readonly names: RegExp, readonly skipped: string[], store: string, key: string) {
    this.#file = join(store, shortHash(`${names} ${key}`));
    this.#known = JSON.parse(textOf(this.#file) ?? "{}");
  }

  find(roots: string[]): Found {
    const found: Found = { paths: [], locked: [], unreachable: [] };
    const seen: Record<string, Listing> = {};
    const visit = (folder: string): void => {
      if (this.skipped.includes(folder)) return;
      const listing = this.#listingOf(folder);
      if (!listing) return void (lstatOf(folder)?.isDirectory() && found.locked.push(folder));
      const [, folders, wanted] = seen[folder] = listing;
      const above = folder === "/" ? folder : `${folder}/`;
      for (const name of wanted) (isMangled(name) ? found.unreachable : found.paths).push(above + name);
      for (const name of folders) {
        const path = above + name;
        if (isMangled(name) || isTooLong(path)) found.unreachable.push(path);
        else visit(path);
      }
    };
    roots.forEach(visit);
    if (this.#listed > WORTH_SAVING) this.#save(seen);
    Object.assign(this.#known, seen);
    return found;
  }

  /** A folder's change time moves with every name in it, and no program can set it. */
  #listingOf(folder: string): Listing | undefined {
    // Twice as fast as that of `node:fs`.
    const stats = ifReachable(() => Deno.lstatSync(folder));
    if (!stats?.isDirectory) return undefined;
    const changed = Number(stats.ctime);
    const stamp = `${stats.ino} ${changed} ${Number(stats.mtime)}`;
    if (this.#known[folder]?.[0] === stamp) return this.#known[folder];
    const settled = Date.now() - changed > TICK_MS;
    if (settled) this.#listed++;
    return ifReachable((): Listing => {
      accessSync(folder, constants.X_OK);
      const listing: Listing = [settled ? stamp : "", [], []];
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        const ordinary = entry.isFile() || entry.isDirectory() || entry.isSymbolicLink();
        if (entry.isDirectory()) listing[1].push(entry.name);
        if (!ordinary || this.names.test(entry.name)) listing[2].push(entry.name);
      }
      return listing;
    });
  }

  #save(listings: Record<string, Listing>): void {
    Deno.mkdirSync(dirname(this.#file), { recursive: true });
    writeWhole(this.#file, JSON.stringify(listings));
    this.#listed = 0;
  }
}

/** Deno turns bytes that are not UTF-8 into this character, and can then not open the file. */
const isMangled = (name: string): boolean => name.includes("\ufffd");
const isTooLong = (path: string): boolean =>
  path.length * 3 > MAX_FOLDER_BYTES && Buffer.byteLength(path) > MAX_FOLDER_BYTES;
