/** git's settings inside the sandbox. */
import { relative } from "node:path";
import { isWithin } from "./paths.ts";
import { OWN_FOLDER, type View } from "./view.ts";

const PASSED_ON = ["user.name", "user.email", "init.defaultbranch"];

/**
 * Writes a config that stands in for the system's, so that the command's own `git config --global` still works.
 * Returns its path inside. `masked` are the files of the repository at `top` that show placeholders.
 */
export function gitConfig(view: View, user: { key: string; value: string }[], top: string, masked: string[]): string {
  const inside = (text: string): string => `${OWN_FOLDER}/${relative(view.folder, view.newFile(text))}`;
  const patterns = masked.filter((path) => isWithin(path, top))
    .map((path) => `${quoted(`/${relative(top, path).replace(/[*?[\\]/g, "\\$&")}`)} filter=crabtrap\n`);
  const settings = [
    ["include.path", "/etc/gitconfig"],
    ...user.filter(({ key }) => PASSED_ON.includes(key)).map(({ key, value }) => [key, value]),
    // The repository's config is read-only, and `git switch` would fail as it recorded a branch's upstream.
    ["branch.autoSetupMerge", "false"],
    ["push.default", "current"],
    // A committed file that shows placeholders counts as unchanged, or `git commit -a` would commit them.
    ["core.attributesFile", inside(patterns.join(""))],
    ['filter "crabtrap".clean', "test -w %f && exec cat; git cat-file blob :%f 2>/dev/null || cat"],
  ];
  return inside(settings.map(([key, value]) => `[${key.replace(".", "]\n")} = ${quoted(value)}\n`).join(""));
}

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
