/** Looks through the folders that the command is given, for what it must not read or change. */
import { basename, join } from "node:path";
import { UserError } from "../errors.ts";
import { lstatOf } from "./paths.ts";
import { itemsFrom, type Programs } from "./programs.ts";

/** What a shell, an editor, an agent or a git hook outside acts on without asking. */
const AUTO_RUN = new Set(
  `.envrc .mise.toml mise.toml .vscode .idea .zed .devcontainer .exrc .nvim.lua .dir-locals.el
  .mcp.json .codex .gemini .cursor .windsurf .aider.conf.yml opencode.json opencode.jsonc
  .husky .githooks .pre-commit-config.yaml .lefthook.yml lefthook.yml`.split(/\s+/),
);
/** Agents keep their work in these folders too, so only parts are protected. */
const AUTO_RUN_PARTS = new Map([
  [".claude", ["settings.json", "settings.local.json", "hooks"]],
  [".opencode", ["opencode.json", "opencode.jsonc", "plugin", "plugins", "tool", "tools"]],
]);
const DOTENV = /^\.env(?:[._-].*|rc)?$|\.env$|^\.dev\.vars$/;
/** Each pattern costs a match for every file, so these are few and loose. */
const CANDIDATES = [".*", "*.env", "mise.toml", "opencode.json*", "lefthook.yml"];

export interface Survey {
  dotenvs: string[];
  autoRun: string[];
  /** Each `.git`, be it a folder or a file. */
  gits: string[];
  sockets: string[];
  /** Folders that cannot be listed, and so may hold anything. */
  locked: string[];
}

/** `find` is several times faster than reading the folders here, and works while the proxy starts. */
export async function survey(folders: string[], skipped: string[], programs: Programs): Promise<Survey> {
  const found: Survey = { dotenvs: [], autoRun: [], gits: [], sockets: [], locked: [] };
  if (folders.length === 0) return found;
  const pruned = [...skipped, "/proc", "/sys"].flatMap((
    path,
  ) => ["-path", path.replace(/[*?[\\]/g, "\\$&"), "-prune", "-o"]);
  const find = (...tests: string[]) =>
    itemsFrom(programs.need("find", "findutils"), [...folders, ...pruned, ...tests, "-print0"]);
  const { items, success } = await find("(", "-type", "s", ...CANDIDATES.flatMap((name) => ["-o", "-name", name]), ")");
  if (!success) {
    found.locked = (await find("-type", "d", "(", "!", "-readable", "-o", "!", "-executable", ")", "-prune")).items;
  }
  for (const path of new Set(items)) {
    const [name, stats] = [basename(path), lstatOf(path)];
    if (!stats && path.includes("\ufffd")) {
      throw new UserError(`Cannot protect ${path}: its path is not UTF-8. Rename it.`);
    }
    if (stats?.isSocket()) found.sockets.push(path);
    if (DOTENV.test(name) && !stats?.isDirectory()) found.dotenvs.push(path);
    // Packages ship such files by the hundred. Nothing reads them there, and they must stay removable.
    if (!stats || path.includes("/node_modules/")) continue;
    if (name === ".git") found.gits.push(path);
    const parts = AUTO_RUN_PARTS.get(name);
    if (AUTO_RUN.has(name) || parts && stats.isSymbolicLink()) found.autoRun.push(path);
    else if (parts) found.autoRun.push(...parts.map((part) => join(path, part)).filter((part) => lstatOf(part)));
  }
  return found;
}
