/** git's settings inside the sandbox. */
import { appendFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import type { GitSetting } from "./git.ts";
import type { Home } from "./home.ts";
import { isWithin, textOf } from "./paths.ts";
import type { View } from "./view.ts";
import type { Workspace } from "./workspace.ts";

/** Who commits, and what decides the content of a commit. */
const PASSED_ON = /^(?:user\.(?:name|email)|init\.defaultbranch|core\.autocrlf|pull\.(?:rebase|ff)|filter\.lfs\.\w+)$/;

/** A config that stands in for the system's, so that the command's own `git config --global` still works. */
export class SystemConfig {
  /** Its path inside. */
  readonly place: string;
  #top: string;
  #ignored: string;
  #attributes: string;

  /** `changeable` is the data of the repository whose config the command has its own copy of. */
  constructor(view: View, workspace: Workspace, user: GitSetting[], changeable?: string) {
    this.#top = workspace.repository?.top ?? workspace.cwd;
    this.#ignored = view.newFile(`${textOf(ignoreFile(workspace.home, user)) ?? ""}\n`);
    this.#attributes = view.newFile("");
    const tracking = view.ownPlaceOf(view.newFile(configText([["branch.autoSetupMerge", "true"]])));
    const tracked = changeable ? [literal(changeable), `${literal(changeable)}/worktrees/`] : [];
    this.place = view.ownPlaceOf(view.newFile(configText([
      ["include.path", "/etc/gitconfig"],
      ...user.filter(({ key, scope }) => scope === "global" && PASSED_ON.test(key)).map((
        { key, value },
      ) => [key, value]),
      // What is covered can be neither stashed nor cleaned, and placeholders must not be added.
      ["core.excludesFile", view.ownPlaceOf(this.#ignored)],
      // Where a repository's config is read-only, `git switch` would fail as it recorded a branch's upstream.
      ["branch.autoSetupMerge", "false"],
      ...tracked.map((folder) => [`includeIf.gitdir:${folder}.path`, tracking]),
      ["push.default", "current"],
      // A covered file counts as unchanged, or `git commit -a` would commit placeholders, or another branch's version.
      ["core.attributesFile", view.ownPlaceOf(this.#attributes)],
      ["filter.crabtrap.clean", "test -w %f && exec cat; git cat-file blob :%f 2>/dev/null || cat"],
    ])));
  }

  /** Has git leave these covered files alone. */
  leaveOut(paths: string[]): void {
    const covered = paths.filter((path) => !/\/\.git(?:\/|$)|\n/.test(path));
    const own = covered.filter((path) => isWithin(path, this.#top)).map((path) => literal(relative(this.#top, path)));
    // By name alone, so that it holds in a submodule too. The filter passes on what is writable.
    const names = new Set(covered.map((path) => literal(basename(path))).flatMap((name) => [name, `**/${name}/**`]));
    appendFileSync(this.#ignored, own.map((path) => `/${path}\n`).join(""));
    appendFileSync(this.#attributes, [...names].map((name) => `${quoted(name)} filter=crabtrap\n`).join(""));
  }
}

/** From pairs of a key and its value. */
export function configText(settings: string[][]): string {
  let last: string;
  return settings.map(([key, value]) => {
    const [, section, subsection, name] = /^([^.]*)(?:\.(.*))?\.([^.]*)$/s.exec(key) ?? [];
    const heading = `[${section}${subsection === undefined ? "" : ` ${quoted(subsection)}`}]\n`;
    return `${heading === last ? "" : last = heading}\t${name} = ${quoted(value)}\n`;
  }).join("");
}

const literal = (path: string): string => path.replace(/[*?[\\! #]/g, "\\$&");

/** Only the user's own config is asked, since a repository's could name any file. */
function ignoreFile(home: Home, user: GitSetting[]): string {
  const named = user.findLast(({ key, scope }) => scope === "global" && key === "core.excludesfile")?.value;
  return home.placeOf(named ?? join(Deno.env.get("XDG_CONFIG_HOME") || "~/.config", "git/ignore"));
}

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
