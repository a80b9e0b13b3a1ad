/** Sets aside what the command created that would run outside. A file that does not exist yet cannot be made read-only. */
import { chmodSync, constants, copyFileSync, renameSync, symlinkSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { GIT_CONTROLS, gitFolders, isWorktree, riskyKeys } from "./git.ts";
import { identityOf, lstatOf, namesIn, realPath, textOf } from "./paths.ts";
import { itemsFrom, type Programs } from "./programs.ts";
import type { Protection } from "./protection.ts";
import type { ProjectSurvey, Surveyor } from "./survey.ts";
import type { Workspace } from "./workspace.ts";

const SUFFIX = ".untrusted";
/** Claude Code keeps each "always allow" here. Those are meant for the sandbox, and should last in it. */
export const REMEMBERED = ".claude/settings.local.json";

export class Sweep {
  /** The new names of what was set aside. */
  #setAside: string[] = [];
  #givenBack?: string;
  #gitFolders: string[];

  constructor(
    readonly workspace: Workspace,
    readonly protection: Protection,
    readonly before: ProjectSurvey,
    readonly surveyor: Surveyor,
    readonly programs: Programs,
  ) {
    this.#gitFolders = before.gits.flatMap(gitFolders);
  }

  /** Gives the command, for this run, what it keeps in the project for itself. */
  giveBack(): void {
    const path = join(this.workspace.cwd, REMEMBERED);
    if (lstatOf(path) || realPath(path + SUFFIX) !== path + SUFFIX || !this.protection.view.isWritable(path)) return;
    renameSync(path + SUFFIX, path);
    this.#givenBack = path;
  }

  /** Prompts and editors run git all the time, so what would redirect it cannot wait for the end. */
  changed = (path: string): void => {
    try {
      if (this.protection.links.has(path)) this.#restore(path);
      else if (basename(path) === "commondir" && this.#gitFolders.includes(dirname(path))) {
        this.#checkCommonFolder(path);
      }
    } catch {
      // The command was changing it at the same moment. `finish` looks again.
    }
  };

  /**
   * Call it once the command has ended. Returns what to tell the user, if anything. From a `nested` sandbox the command
   * can replace a covered file, and that looks the same as a save from outside.
   */
  async finish(nested: boolean): Promise<string> {
    const replaced = nested ? this.protection.replaced : [];
    const { autoRun, gits, unreachable } = this.#survey();
    const unchecked = [...unreachable];
    // One file that cannot be handled must not let the others through.
    const each = async (paths: Iterable<string>, check: (path: string) => unknown): Promise<void> => {
      for (const path of paths) await Promise.try(check, path).catch(() => unchecked.push(path));
    };
    const folders = new Set(this.#gitFolders);
    await each(this.protection.links.keys(), (link) => this.#restore(link));
    await each(
      [...autoRun, ...this.protection.absent],
      (path) => this.#isNew(path) && !this.#isCopy(path) && this.#move(path),
    );
    await each(gits, (git) => gitFolders(git).forEach((folder) => folders.add(folder)));
    const controls = [...folders].flatMap((folder) => GIT_CONTROLS.map((name) => join(folder, name)));
    await each(controls, (path) => this.#isNew(path) && this.#checkGitControl(path));
    return [
      listed(
        "these are new, and could have run outside the sandbox. Read them before you rename them back",
        this.#setAside,
      ),
      listed("these could run outside the sandbox, and could not be checked. Read them now", unchecked),
      listed("these protected files were replaced, moved or deleted. If that was not you, read them now", replaced),
    ].filter(Boolean).join("\n");
  }

  /** Opens the folders that the command locked, since they hide what is in them. */
  #survey(): ProjectSurvey {
    const found = this.surveyor.survey(this.workspace.folders("write"));
    const locked = found.locked.filter((path) =>
      !this.before.locked.includes(path) && lstatOf(path)?.uid === Deno.uid()
    );
    for (const path of locked) allow(path, 0o500);
    return locked.length > 0 ? this.#survey() : found;
  }

  #isNew(path: string): boolean {
    const { view, links, identities } = this.protection;
    const identity = identityOf(path);
    return identity !== undefined && (view.isWritable(path) || identities.has(path)) && !links.has(path) &&
      !this.workspace.lists(path, "write") &&
      !identities.values().some((known) => known === identity);
  }

  /** Whether it is empty, or the same as one that was there, as in a new worktree. */
  #isCopy(path: string): boolean {
    const stats = lstatOf(path)!;
    if (stats.isDirectory() ? namesIn(path).length === 0 : stats.size === 0) return true;
    return this.protection.identities.entries().some(([known, identity]) =>
      basename(known) === basename(path) && identityOf(known) === identity && isSame(known, path)
    );
  }

  async #checkGitControl(path: string): Promise<void> {
    const [name, git] = [basename(path), this.programs.find("git")];
    if (name === "commondir") return this.#checkCommonFolder(path);
    if (lstatOf(path)!.isSymbolicLink()) return void this.#move(path);
    if (name === "hooks") {
      if (namesIn(path).some((hook) => !hook.endsWith(".sample"))) this.#move(path);
      return;
    }
    const keys = git && lstatOf(path)!.isFile() ? await riskyKeys(git, path) : [];
    if (keys.length === 0) return;
    // The rest is kept, so that a repository made inside still works.
    const aside = this.#move(path);
    copyFileSync(aside, path, constants.COPYFILE_EXCL);
    for (const key of keys) await itemsFrom(git!, ["config", "--file", path, "--unset-all", "--", key]);
    if ((await riskyKeys(git!, path)).length > 0) Deno.removeSync(path);
  }

  #checkCommonFolder(path: string): void {
    if (this.#isNew(path) && realPath(dirname(path)) === dirname(path) && !isWorktree(dirname(path))) this.#move(path);
  }

  #restore(link: string): void {
    const [target, stats] = [this.protection.links.get(link)!, lstatOf(link)];
    if (stats?.isSymbolicLink() && Deno.readLinkSync(link) === target) return;
    if (stats) this.#move(link);
    if (!lstatOf(link)) symlinkSync(target, link);
  }

  #move(path: string): string {
    let aside = path + SUFFIX;
    for (let count = 2; lstatOf(aside); count++) aside = `${path}${SUFFIX}-${count}`;
    allow(dirname(path), 0o700);
    renameSync(path, aside);
    if (path !== this.#givenBack) this.#setAside.push(aside);
    return aside;
  }
}

function allow(folder: string, rights: number): void {
  const { mode, uid } = lstatOf(folder)!;
  if (uid === Deno.uid() && (mode & rights) !== rights) chmodSync(folder, mode | rights);
}

function isSame(one: string, other: string): boolean {
  const [first, second] = [lstatOf(one), lstatOf(other)];
  if (first?.isDirectory() && second?.isDirectory()) {
    return namesIn(other).every((name) => isSame(join(one, name), join(other, name)));
  }
  return Boolean(first?.isFile() && second?.isFile()) && first!.size === second!.size &&
    textOf(one, "latin1") === textOf(other, "latin1");
}

/** The command chose these names, so they are quoted. */
function listed(heading: string, paths: string[]): string {
  const lines = paths.map((path) => `  ${JSON.stringify(relative(".", path))}`);
  return lines.length > 0 ? [`crabtrap: ${heading}:`, ...lines].join("\n") : "";
}
