/** Where a repository keeps its data, and which parts of that make git run programs. */
import { basename, dirname, join, resolve } from "node:path";
import { foldersAbove, isWithin, lstatOf, pathsIn, realPath, statOf, textOf } from "./paths.ts";
import { itemsFrom } from "./programs.ts";

/** `commondir` sends git to another folder for its config and hooks. */
export const GIT_CONTROLS = ["config", "config.worktree", "hooks", "commondir"];

/** What `git init`, `git clone` and everyday commands write. None of it names a program. */
const HARMLESS_KEY =
  /^(?:core\.(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|worktree|sparsecheckout(?:cone)?)|extensions\.\w+|user\.(?:name|email)|remote\..+\.(?:url|pushurl|fetch|push|tagopt|mirror|promisor|partialclonefilter)|branch\..+\.(?:remote|merge|rebase)|submodule\.(?:.+\.)?(?:url|active)|(?:init|pull|push|index|lfs)\.(?:defaultbranch|rebase|ff|default|sparse|repositoryformatversion))$/;

export interface Repository {
  /** The top of the working tree. */
  top: string;
  /** It holds the objects. For a linked worktree or a submodule it lies elsewhere. */
  data: string;
}

/** The repository that a folder is in. One that takes in the home, as for dotfiles, is none of the command's business. */
export function repositoryAround(folder: string, home: string): Repository | undefined {
  const top = [folder, ...foldersAbove(folder)].find((above) => lstatOf(join(above, ".git")));
  if (!top || isWithin(home, top) || lstatOf(join(top, ".git"))!.uid !== statOf(folder)!.uid) return undefined;
  const dotGit = join(top, ".git");
  const own = gitFolderOf(dotGit);
  if (!own || !lstatOf(join(own, "HEAD"))) return undefined;
  if (own === dotGit) return { top, data: own };
  // An earlier command may have written the `.git` file, so the folder that it names must point back.
  if (pointedTo(own, textOf(join(own, "gitdir"))) === dotGit && isWorktree(own)) {
    return { top, data: resolve(own, "../..") };
  }
  const worktree = /^\s*worktree = (.+)/m.exec(textOf(join(own, "config")) ?? "")?.[1];
  return pointedTo(own, worktree) === top ? { top, data: own } : undefined;
}

/** The folders that git may read for a `.git`: its own, the main one, and those of worktrees and submodules. */
export function gitFolders(dotGit: string): string[] {
  const own = gitFolderOf(dotGit);
  return own ? withNested(isWorktree(own) ? resolve(own, "../..") : own) : [];
}

/** Whether a folder is a linked worktree's, and its `commondir` leads where git puts it. */
export function isWorktree(folder: string): boolean {
  return basename(dirname(folder)) === "worktrees" &&
    pointedTo(folder, textOf(join(folder, "commondir"))) === resolve(folder, "../..");
}

export interface GitSetting {
  /** Such as `global` or `local`. */
  scope: string;
  file: string;
  key: string;
  value: string;
}

/** git's settings for the working folder. Reading them runs nothing. */
export async function gitSettings(git: string): Promise<GitSetting[]> {
  const items = await itemsFrom(git, ["config", "--list", "--show-scope", "--show-origin", "-z"]);
  return items.flatMap((scope, index) => {
    if (index % 3 > 0) return [];
    const [key, ...value] = items[index + 2].split("\n");
    return { scope, file: items[index + 1].replace(/^file:/, ""), key, value: value.join("\n") };
  });
}

/** The keys of a config file that may name a program. */
export async function riskyKeys(git: string, file: string): Promise<string[]> {
  const items = await itemsFrom(git, ["config", "--file", file, "--list", "--name-only", "-z"]);
  return [...new Set(items)].filter((key) => !HARMLESS_KEY.test(key));
}

function gitFolderOf(dotGit: string): string | undefined {
  if (statOf(dotGit)?.isDirectory()) return realPath(dotGit);
  return pointedTo(dirname(dotGit), /^gitdir: (.+)/.exec(textOf(dotGit) ?? "")?.[1]);
}

const pointedTo = (from: string, text?: string): string | undefined => text && realPath(resolve(from, text.trim()));

function withNested(folder: string): string[] {
  const inside = (parent: string): string[] => pathsIn(parent).filter((path) => lstatOf(path)?.isDirectory());
  // A submodule's name may have slashes.
  const modules = (parent: string): string[] =>
    inside(parent).flatMap((path) => lstatOf(join(path, "HEAD")) ? withNested(path) : modules(path));
  return [folder, ...inside(join(folder, "worktrees")), ...modules(join(folder, "modules"))];
}
