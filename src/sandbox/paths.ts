/** Questions about paths, for which a missing or forbidden file is an ordinary answer. */
import {
  closeSync,
  constants,
  type Dirent,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { dirname, isAbsolute, join } from "node:path";

export const isWithin = (path: string, folder: string): boolean =>
  folder === "/" || path === folder || path.startsWith(`${folder}/`);

/** The folders above a path, the nearest first, without `/`. */
export function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === dirname(parent) ? [] : [parent, ...foldersAbove(parent)];
}

const OUT_OF_REACH = ["ENOENT", "ENOTDIR", "EACCES", "ELOOP", "EISDIR", "ENAMETOOLONG", "ENXIO"];

export function ifReachable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!OUT_OF_REACH.includes((error as NodeJS.ErrnoException).code!)) throw error;
  }
}

/** Asking first is much faster than making an error. */
const ifThere = <T>(path: string, read: () => T): T | undefined => existsSync(path) ? ifReachable(read) : undefined;

export const realPath = (path: string): string | undefined => ifThere(path, () => realpathSync.native(path));
export const statOf = (path: string): Stats | undefined => ifReachable(() => statSync(path, { throwIfNoEntry: false }));
export const lstatOf = (path: string): Stats | undefined =>
  ifReachable(() => lstatSync(path, { throwIfNoEntry: false }));
export const namesIn = (folder: string): string[] => ifThere(folder, () => readdirSync(folder)) ?? [];
export const pathsIn = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));

const entriesIn = (folder: string): Dirent[] => ifReachable(() => readdirSync(folder, { withFileTypes: true })) ?? [];

export function linksIn(folder: string): string[] {
  return entriesIn(folder).filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(folder, name));
}

/** Only a plain file is read, since a pipe in its place would block. */
export function textOf(path: string, encoding: "utf8" | "latin1" = "utf8"): string | undefined {
  return statOf(path)?.isFile() ? ifReachable(() => readFileSync(path, encoding)) : undefined;
}

/** A small plain file, byte for byte, if it is the one at this real path. A command may be swapping symlinks in. */
export function textExactlyAt(path: string, maxBytes: number): string | undefined {
  return ifReachable(() => {
    using stack = new DisposableStack();
    const file = stack.adopt(openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), closeSync);
    const stats = fstatSync(file);
    const fit = stats.isFile() && stats.size <= maxBytes && Deno.readLinkSync(`/proc/self/fd/${file}`) === path;
    return fit ? readFileSync(file, "latin1") : undefined;
  });
}

/** What tells a file from another that takes its name. */
export function identityOf(path: string): string | undefined {
  const stats = lstatOf(path);
  return stats && `${stats.dev}:${stats.ino}`;
}

export function linksBelow(folder: string): string[] {
  return entriesIn(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? linksBelow(path) : entry.isSymbolicLink() ? path : [];
  });
}

/** The symlinks that are followed on the way to a path, each by its real place. */
export const linksOnTheWay = (path: string): string[] => followed(path).links;
/** The real path, or what that would be if the file were there. */
export const destinationOf = (path: string): string => followed(path).at;

/** Linux follows no more. */
const MAX_LINKS = 40;

function followed(path: string): { at: string; links: string[] } {
  const [links, steps]: string[][] = [[], path.split("/")];
  let at = "/";
  while (steps.length > 0) {
    at = join(at, steps.shift()!);
    if (links.length >= MAX_LINKS || !lstatOf(at)?.isSymbolicLink()) continue;
    const target = Deno.readLinkSync(at);
    links.push(at);
    steps.unshift(...target.split("/"));
    at = isAbsolute(target) ? "/" : dirname(at);
  }
  return { at, links };
}

export const pathFolders = (): string[] => (Deno.env.get("PATH") ?? "").split(":").filter(isAbsolute);

export function isProgram(path: string): boolean {
  const stats = statOf(path);
  return stats !== undefined && stats.isFile() && (stats.mode & 0o111) !== 0;
}
