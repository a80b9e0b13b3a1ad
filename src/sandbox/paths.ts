/** Questions about paths, for which a missing or forbidden file is an ordinary answer. */
import {
  closeSync,
  constants,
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

export function linksIn(folder: string): string[] {
  const entries = ifReachable(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(folder, name));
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

/** The symlinks that are followed on the way to an existing path, each by its real place. */
export function linksOnTheWay(path: string): string[] {
  return [path, ...foldersAbove(path)].filter((step) => lstatOf(step)?.isSymbolicLink()).flatMap((step) => {
    const [folder, target] = [realPath(dirname(step))!, Deno.readLinkSync(step)];
    const next = isAbsolute(target) ? target : join(folder, target);
    return [join(folder, step.slice(dirname(step).length)), ...realPath(next) ? linksOnTheWay(next) : []];
  });
}

export const pathFolders = (): string[] => (Deno.env.get("PATH") ?? "").split(":").filter(isAbsolute);

export function isProgram(path: string): boolean {
  const stats = statOf(path);
  return stats !== undefined && stats.isFile() && (stats.mode & 0o111) !== 0;
}
