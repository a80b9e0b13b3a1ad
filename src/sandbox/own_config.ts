/**
 * The command's own copy of its repository's config, which it can change. git saves by renaming, which a mount
 * forbids, but it follows a symlink first. So a symlink to the copy is mounted over the real, read-only file.
 */
import { Buffer } from "node:buffer";
import { mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { shortHash } from "../short_hash.ts";
import { configText } from "./git_config.ts";
import { lstatOf, textExactlyAt, textOf } from "./paths.ts";
import { itemsFrom, type Programs } from "./programs.ts";
import type { Given } from "./stand_ins.ts";
import type { Mount, View } from "./view.ts";
import type { Workspace } from "./workspace.ts";

const PLACE = "/run/crabtrap-git";
const MAX_BYTES = 1024 * 1024;
/** Each takes two calls of git. */
const MAX_UPSTREAMS = 100;

type Config = Map<string, string[]>;

export class OwnConfig {
  /** To be mounted once the sandbox is up, and again whenever the real file is replaced. */
  readonly link: Mount;
  /** Kept between runs: the copy, in a folder that the command gets, and the real config as it last went into that. */
  #copy: string;
  #base: string;
  #merging: Promise<void> = Promise.resolve();

  /** Nothing, where the config is not covered, or a program is missing. */
  static of(view: View, workspace: Workspace, programs: Programs, given: Given): OwnConfig | undefined {
    const { repository, home } = workspace;
    const git = programs.find("git");
    if (!repository || !git || !programs.find("nsenter") || !programs.find("mount")) return undefined;
    const real = join(repository.data, "config");
    if (!lstatOf(real)?.isFile() || !view.isWritable(repository.data) || workspace.lists(real, "read", "write")) return;
    return new OwnConfig(real, git, given, view, join(`${home.kept}.git`, shortHash(real)));
  }

  private constructor(readonly real: string, readonly git: string, readonly given: Given, view: View, kept: string) {
    [this.#copy, this.#base] = [join(kept, "own/config"), join(kept, "base")];
    mkdirSync(join(kept, "own"), { recursive: true, mode: 0o700 });
    view.mount({ at: PLACE, kind: "write", source: join(kept, "own") });
    symlinkSync(join(PLACE, "config"), join(view.folder, "git-config"));
    this.link = { at: real, kind: "link", source: join(view.folder, "git-config") };
  }

  /** Brings what has changed outside into the copy. Where both have changed a key, the outside wins. */
  update(): Promise<void> {
    return this.#merging = this.#merging.catch(() => {}).then(() => this.#merge());
  }

  /**
   * Call it once the command has ended. Only a new upstream at a remote of the user's goes into the real config:
   * another key could run a program, or send the user's next push elsewhere.
   */
  async finish(): Promise<void> {
    await this.#merging.catch(() => {});
    const text = this.#ownText();
    if (text === undefined || text === textOf(this.#base, "latin1")) return;
    const [real, base, own] = await this.#parsed([textOf(this.real, "latin1"), textOf(this.#base, "latin1"), text]);
    const upstreams = [...own].flatMap(([key, [remote]]) => {
      const branch = /^(branch\..+)\.remote$/.exec(key)?.[1];
      const [merge] = own.get(`${branch}.merge`) ?? [];
      const isNew = ![real, base].some((config) => config.has(key) || config.has(`${branch}.merge`));
      return branch && merge && isNew && real.has(`remote.${remote}.url`) ? [{ branch, remote, merge }] : [];
    });
    for (const { branch, remote, merge } of upstreams.slice(-MAX_UPSTREAMS)) {
      await itemsFrom(this.git, ["config", "--file", this.real, "--", `${branch}.remote`, remote]);
      await itemsFrom(this.git, ["config", "--file", this.real, "--", `${branch}.merge`, merge]);
    }
  }

  async #merge(): Promise<void> {
    await this.given.learn([this.real]);
    const { content } = this.given.masked(this.real);
    const texts = [content.toString("latin1"), textOf(this.#base, "latin1"), this.#ownText()];
    const [real, base, own] = texts;
    if (own !== undefined && real === base) return;
    const next = own === undefined || own === base ? content : merged(await this.#parsed(texts));
    // The draft lies where the command cannot reach it.
    const draft = `${this.#base}.${Deno.pid}`;
    for (const [path, text] of [[this.#copy, next], [this.#base, content]] as const) {
      writeFileSync(draft, text);
      renameSync(draft, path);
    }
  }

  /** The command may have put anything in the copy's place. */
  #ownText(): string | undefined {
    return textExactlyAt(this.#copy, MAX_BYTES);
  }

  #parsed(texts: (string | undefined)[]): Promise<Config[]> {
    return Promise.all(texts.map((text = "") => configIn(this.git, text)));
  }
}

/** Reading it runs nothing, and follows no `include`. */
async function configIn(git: string, text: string): Promise<Config> {
  const config: Config = new Map();
  for (const item of await itemsFrom(git, ["config", "--file", "-", "--list", "-z"], Buffer.from(text, "latin1"))) {
    const [key, value = "true"] = item.split(/\n(.*)/s);
    config.getOrInsert(key, []).push(value);
  }
  return config;
}

function merged([real, base, own]: Config[]): string {
  return configText([...new Set([...real.keys(), ...own.keys()])].flatMap((key) => {
    const values = (isDeepStrictEqual(real.get(key), base.get(key)) ? own : real).get(key) ?? [];
    return values.map((value) => [key, value]);
  }));
}
