/** git's settings inside the sandbox. */
import { basename, join, relative } from "node:path";
import type { GitSetting } from "./git.ts";
import type { Home } from "./home.ts";
import { isWithin, textOf } from "./paths.ts";
import type { Protection } from "./protection.ts";
import type { View } from "./view.ts";
import type { Workspace } from "./workspace.ts";

/** Who commits, and what decides the content of a commit. */
const PASSED_ON = /^(?:user\.(?:name|email)|init\.defaultbranch|core\.autocrlf|pull\.(?:rebase|ff)|filter\.lfs\.\w+)$/;

/**
 * Writes a config that stands in for the system's, so that the command's own `git config --global` still works.
 * Returns its path inside.
 */
export function gitConfig(view: View, workspace: Workspace, user: GitSetting[], protection: Protection): string {
  const inside = (lines: string[]): string => view.ownPlaceOf(view.newFile(`${lines.join("\n")}\n`));
  const covered = [...protection.identities.keys()].filter((path) => !/\/\.git(?:\/|$)|\n/.test(path));
  const literal = (path: string): string => path.replace(/[*?[\\! #]/g, "\\$&");
  const top = workspace.repository?.top ?? workspace.cwd;
  const own = covered.filter((path) => isWithin(path, top)).map((path) => `/${literal(relative(top, path))}`);
  // By name alone, so that it holds in a submodule too. The filter passes on what is writable.
  const names = new Set(covered.map((path) => literal(basename(path))).flatMap((name) => [name, `**/${name}/**`]));
  const settings = [
    ["include.path", "/etc/gitconfig"],
    ...user.filter(({ key, scope }) => scope === "global" && PASSED_ON.test(key)).map(({ key, value }) => [key, value]),
    // What is covered can be neither stashed nor cleaned, and placeholders must not be added.
    ["core.excludesFile", inside([textOf(ignoreFile(workspace.home, user)) ?? "", ...own])],
    // The repository's config is read-only, and `git switch` would fail as it recorded a branch's upstream.
    ["branch.autoSetupMerge", "false"],
    ["push.default", "current"],
    // A covered file counts as unchanged, or `git commit -a` would commit placeholders, or another branch's version.
    ["core.attributesFile", inside([...names].map((name) => `${quoted(name)} filter=crabtrap`))],
    ["filter.crabtrap.clean", "test -w %f && exec cat; git cat-file blob :%f 2>/dev/null || cat"],
  ];
  return inside(settings.map(([key, value]) => `[${key.replace(/\.(?=\w+$)/, "]\n")} = ${quoted(value)}`));
}

/** Only the user's own config is asked, since a repository's could name any file. */
function ignoreFile(home: Home, user: GitSetting[]): string {
  const named = user.findLast(({ key, scope }) => scope === "global" && key === "core.excludesfile")?.value;
  return home.placeOf(named ?? join(Deno.env.get("XDG_CONFIG_HOME") || "~/.config", "git/ignore"));
}

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
