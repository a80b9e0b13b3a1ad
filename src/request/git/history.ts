/** What a pack's commits and trees say. An id is a hash of its object, so no pack can lie about a commit's parents. */
import type { Buffer } from "node:buffer";
import type { Steps } from "../steps.ts";
import type { ObjectType, Pack } from "./pack.ts";

const TREE_MODE = "40000";
const MAX_PATH_LENGTH = 4096;
const MAX_FOLDERS = 1000;
const MAX_OTHERS = 50;
/** git reads only those `parent` lines that follow the `tree` line directly. */
const LINKS = /^tree ([\da-f]+)\n((?:parent [\da-f]+\n){0,1000})/;
const OPENING_BYTES = 128 * 1024;

export interface Commit {
  id: string;
  tree?: string;
  parents: string[];
  subject: string;
}

function* contentOf(pack: Pack, id: string | undefined, type: ObjectType) {
  const object = pack.index.get(id!);
  return object?.type === type ? (yield* pack.load(object.offset))?.content : undefined;
}

export function* commitOf(pack: Pack, id: string): Steps<Commit | undefined> {
  const text = (yield* contentOf(pack, id, "commit"))?.toString("utf8", 0, OPENING_BYTES);
  if (text === undefined) return undefined;
  pack.allowance.spend(text.length);
  const [, tree, parents = ""] = LINKS.exec(text) ?? [];
  return { id, tree, parents: parents.match(/[\da-f]{40,}/g) ?? [], subject: /\n\n(.*)/.exec(text)?.[1] ?? "" };
}

/** Whether the pack shows `from` to be `to` or an ancestor of it. */
export function* isFastForward(pack: Pack, from: string, to: string): Steps<boolean> {
  const reached = new Set([to]);
  for (const id of reached) {
    if (reached.has(from)) return true;
    for (const parent of (yield* commitOf(pack, id))?.parents ?? []) {
      if (parent === from || pack.index.has(parent)) reached.add(parent);
    }
    yield;
  }
  return false;
}

export interface NamedFile {
  id: string;
  path: string;
  commit: string;
}

/** Tells `see` of each file whose content the pack holds, in the oldest commit first. */
export function* walkFiles(pack: Pack, see: (file: NamedFile) => void): Steps {
  const seen = new Set<string>();
  const commits = pack.index.values().filter(({ type }) => type === "commit").toArray().reverse();
  for (const { id: commit } of commits) {
    const trees = [{ id: (yield* commitOf(pack, commit))?.tree, path: "" }];
    for (const tree of trees) {
      const content = yield* contentOf(pack, tree.id, "tree");
      if (!content) continue;
      pack.allowance.spend(content.length);
      for (const { id, entry } of entriesOf(content, pack)) {
        yield;
        if (!pack.index.has(id)) continue;
        const { name, isFolder } = readEntry(entry);
        const path = tree.path + name;
        if (path.length > MAX_PATH_LENGTH || seen.size === seen.add(id + path).size) continue;
        // What is remembered costs more than what is only read.
        pack.allowance.spend(4 * (id.length + path.length + 100));
        if (isFolder) trees.push({ id, path: `${path}/` });
        else see({ id, path, commit });
      }
    }
  }
}

/** A folder that is new or changed. */
export interface Folder {
  path: string;
  /** Whether the pack brings anything that lies in it. */
  gains: boolean;
  /** The first names of what else lies in it, and their count. The server has that content, under some name. */
  others: string[];
  count: number;
}

/** Tells `see` of each folder of a commit that the pack holds, the outermost first, until that returns false. */
export function* walkFolders(pack: Pack, commit: Commit, see: (folder: Folder) => boolean): Steps {
  const trees = [{ id: commit.tree, path: "" }];
  for (const { id, path } of trees) {
    const content = yield* contentOf(pack, id, "tree");
    if (!content) continue;
    pack.allowance.spend(content.length);
    const folder: Folder = { path, gains: false, others: [], count: 0 };
    for (const { id, entry } of entriesOf(content, pack)) {
      yield;
      const { name, isFolder } = readEntry(entry);
      const isNew = pack.index.has(id);
      folder.gains ||= isNew;
      if (!isNew && folder.count++ < MAX_OTHERS) folder.others.push(isFolder ? `${name}/` : name);
      if (isNew && isFolder && trees.length < MAX_FOLDERS) trees.push({ id, path: `${path}${name}/` });
    }
    if (!see(folder)) return;
  }
}

function* entriesOf(tree: Buffer, { idBytes }: Pack): Generator<{ id: string; entry: Buffer }> {
  for (let at = 0, end; (end = tree.indexOf(0, at)) >= 0; at = end + 1 + idBytes) {
    yield { id: tree.toString("hex", end + 1, end + 1 + idBytes), entry: tree.subarray(at, end) };
  }
}

function readEntry(entry: Buffer): { name: string; isFolder: boolean } {
  const [, mode, name] = /^0*(\d*) ?(.*)/s.exec(entry.toString("utf8", 0, MAX_PATH_LENGTH))!;
  return { name, isFolder: mode === TREE_MODE };
}
