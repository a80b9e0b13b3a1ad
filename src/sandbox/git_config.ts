/** git's settings inside the sandbox. */
import { basename, join } from "node:path";
import type { GitSetting } from "./git.ts";
import type { Home } from "./home.ts";
import { textOf } from "./paths.ts";
import type { View } from "./view.ts";

/** Who commits, and what decides the content of a commit. */
const PASSED_ON = /^(?:user\.(?:name|email)|init\.defaultbranch|core\.autocrlf|pull\.(?:rebase|ff)|filter\.lfs\.\w+)$/;

/**
 * Writes a config that stands in for the system's, so that the command's own `git config --global` still works.
 * Returns its path inside. `masked` are the files that show placeholders.
 */
export function gitConfig(view: View, home: Home, user: GitSetting[], masked: string[]): string {
  const inside = (text: string): string => view.ownPlaceOf(view.newFile(text));
  const names = new Set(masked.filter((path) => !path.includes("/.git/")).map((path) => basename(path)));
  const attributes = [...names].map((name) => `${quoted(name.replace(/[*?[\\!]/g, "\\$&"))} filter=crabtrap\n`);
  const settings = [
    ["include.path", "/etc/gitconfig"],
    ...user.filter(({ key, scope }) => scope === "global" && PASSED_ON.test(key)).map(({ key, value }) => [key, value]),
    ["core.excludesFile", inside(textOf(ignoreFile(home, user)) ?? "")],
    // The repository's config is read-only, and `git switch` would fail as it recorded a branch's upstream.
    ["branch.autoSetupMerge", "false"],
    ["push.default", "current"],
    // A committed file that shows placeholders counts as unchanged, or `git commit -a` would commit them.
    ["core.attributesFile", inside(attributes.join(""))],
    ["filter.crabtrap.clean", "test -w %f && exec cat; git cat-file blob :%f 2>/dev/null || cat"],
  ];
  return inside(settings.map(([key, value]) => `[${key.replace(/\.(?=\w+$)/, "]\n")} = ${quoted(value)}\n`).join(""));
}

/** Only the user's own config is asked, since a repository's could name any file. */
function ignoreFile(home: Home, user: GitSetting[]): string {
  const named = user.findLast(({ key, scope }) => scope === "global" && key === "core.excludesfile")?.value;
  return home.placeOf(named ?? join(Deno.env.get("XDG_CONFIG_HOME") || "~/.config", "git/ignore"));
}

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
