/** Shows copies with placeholders in place of the files that hold credentials, also those that come during the run. */
import { Buffer } from "node:buffer";
import { truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { inTurns } from "../request/steps.ts";
import { realPath, statOf } from "./paths.ts";
import type { Protection } from "./protection.ts";
import type { Given } from "./stand_ins.ts";
import { settingsAt, type Surveyor } from "./survey.ts";
import { REMEMBERED } from "./sweep.ts";
import type { Mount, View } from "./view.ts";
import type { Workspace } from "./workspace.ts";

/** Between two searches of the project. After a long one the pause is longer, so that they take 2% of the time. */
const PAUSE_MS = 1000;
const PAUSE_TIMES = 50;

/** Of these files, by their real paths, those that the command would otherwise see as they are. */
export function maskable(paths: string[], view: View, workspace: Workspace): string[] {
  return [...new Set(paths.flatMap((path) => realPath(path) ?? []))].filter((path) =>
    statOf(path)?.isDirectory() === false && view.placesOf(path).length > 0 && !workspace.lists(path, "read", "write")
  );
}

interface Mask {
  copy: string;
  content: Buffer;
  mounts: Mount[];
}

interface Running {
  mount(covers: Mount[]): void;
  /** Hears of each file that is masked from now on. */
  added(path: string): void;
}

export class Masks {
  #masks = new Map<string, Mask>();
  /** Each file of settings, as it was when a search last came upon it. */
  #stamps = new Map<string, string | undefined>();
  #running?: Running;

  constructor(readonly protection: Protection, readonly workspace: Workspace, readonly given: Given, files: string[]) {
    for (const path of files) {
      this.#stamps.set(path, undefined);
      const { content, changed } = given.masked(path);
      if (!changed) continue;
      const copy = protection.view.newFile(content);
      this.#masks.set(path, { copy, content, mounts: protection.cover(path, copy) });
    }
  }

  /** The working folder, and each that has a file of settings, is watched. Any other is found by a search. */
  keep(surveyor: Surveyor, running: Running): Disposable {
    this.#running = running;
    const { protection, workspace } = this;
    const own = this.#stamps.keys().filter((path) => !path.includes("/node_modules/"));
    for (const folder of [workspace.cwd, ...own.map(dirname)]) protection.watch(folder);
    const search = async (): Promise<void> => {
      const start = performance.now();
      const found = await inTurns(surveyor.settings(workspace.folders("read", "write")));
      if (!this.#running) return;
      timer = setTimeout(search, Math.max(PAUSE_MS, PAUSE_TIMES * (performance.now() - start)));
      for (const path of this.#concerning(found)) this.#checkIfChanged(path);
    };
    let timer = setTimeout(search, PAUSE_MS);
    return {
      [Symbol.dispose]: () => {
        this.#running = undefined;
        clearTimeout(timer);
      },
    };
  }

  changed(path: string): void {
    for (const file of this.#concerning(this.#stamps.has(path) ? [path] : settingsAt(path))) this.#check(file);
  }

  #concerning(paths: string[]): string[] {
    const { protection: { view }, workspace } = this;
    const masked = paths.flatMap((path) => realPath(path) ?? []).filter((path) => this.#masks.has(path));
    // Claude Code goes on writing this one, and quotes commands in it.
    const isItsOwn = (path: string): boolean => path === join(workspace.cwd, REMEMBERED) && view.isWritable(path);
    return [...new Set([...masked, ...maskable(paths, view, workspace).filter((path) => !isItsOwn(path))])];
  }

  #checkIfChanged(path: string): void {
    const stamp = stampOf(path);
    if (this.#stamps.get(path) === stamp) return;
    this.#stamps.set(path, stamp);
    this.#check(path);
    this.protection.watch(dirname(path));
  }

  #check(path: string): void {
    const stamp = stampOf(path);
    // One that was replaced as it was read cannot be searched either, and is heard of again.
    if (!this.#masks.has(path) && !(stamp && this.given.reveals(path) && stampOf(path) === stamp)) return;
    const mask = this.#masks.getOrInsertComputed(path, () => this.#lateMask(path));
    this.#refresh(path, mask);
    this.#running!.mount(mask.mounts);
    this.given.learn([path]).then(() => this.#running && this.#refresh(path, mask));
  }

  /** The view and the protection are not told, so that the sweep still takes a new `.mcp.json` for the command's. */
  #lateMask(path: string): Mask {
    const { view } = this.protection;
    const copy = view.newFile("");
    this.#running!.added(path);
    return {
      copy,
      content: Buffer.of(),
      mounts: view.placesOf(path).map((at) => ({ at, kind: "read", source: copy })),
    };
  }

  #refresh(path: string, mask: Mask): void {
    const { content } = this.given.masked(path);
    if (content.equals(mask.content)) return;
    // Emptied first, it could be read as empty.
    writeFileSync(mask.copy, mask.content = content, { flag: "r+" });
    truncateSync(mask.copy, content.length);
  }
}

function stampOf(path: string): string | undefined {
  const stats = statOf(path);
  return stats && `${stats.ino} ${stats.ctimeMs}`;
}
