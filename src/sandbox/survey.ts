/** Looks through the folders that the command is given, for what it must not read or change. */
import { basename, dirname, join } from "node:path";
import { type Found, TreeSearch } from "./tree_search.ts";
import { lstatOf } from "./paths.ts";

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
/** Tools' own files that often hold a login. */
const TOOL_SETTINGS =
  /\/\.(?:npmrc|yarnrc\.yml|pypirc|netrc|git-credentials|mcp\.json|claude\/settings(?:\.local)?\.json)$/;
/** Every name that may be one of the above, or a part of a repository. */
const CANDIDATE = /^\.|\.env$|^(?:HEAD|mise\.toml|opencode\.jsonc?|lefthook\.yml)$/;

export interface Survey extends Omit<Found, "paths"> {
  /** `.env` files, and others that may hold credentials. */
  settings: string[];
  autoRun: string[];
  /** Each `.git`, be it a folder or a file, and each other folder that git takes for a repository. */
  gits: string[];
  sockets: string[];
}

export type Surveyor = (folders: string[]) => Survey;

/** What it has seen of the project `cwd` is kept in crabtrap's `home`. */
export function surveyor(home: string, cwd: string, hidden: string[]): Surveyor {
  const search = new TreeSearch(CANDIDATE, [...hidden, "/proc", "/sys", "/dev"], join(home, "listings"), cwd);
  return (folders) => sorted(search.find(folders), folders);
}

function sorted({ paths, locked, unreachable }: Found, folders: string[]): Survey {
  const found: Survey = { settings: [], autoRun: [], gits: [], sockets: [], locked, unreachable };
  const candidates = [...folders, ...paths];
  const partsOf = (path: string): string[] => AUTO_RUN_PARTS.get(basename(path))?.map((part) => join(path, part)) ?? [];
  const parts = new Set(candidates.flatMap(partsOf));
  for (const path of new Set([...candidates, ...parts])) {
    const [name, stats] = [basename(path), lstatOf(path)];
    if (!stats) continue;
    if (stats.isSocket()) found.sockets.push(path);
    else if (DOTENV.test(name) || TOOL_SETTINGS.test(path)) found.settings.push(path);
    if (name === ".git") found.gits.push(path);
    if (name === "HEAD" && isBareRepository(dirname(path))) found.gits.push(dirname(path));
    const runs = AUTO_RUN.has(name) || parts.has(path) || AUTO_RUN_PARTS.has(name) && stats.isSymbolicLink();
    // Packages ship such files by the hundred. Nothing reads them there, and they must stay removable.
    if (runs && !path.includes("/node_modules/")) found.autoRun.push(path);
  }
  return found;
}

function isBareRepository(folder: string): boolean {
  return basename(folder) !== ".git" && ["objects", "commondir"].some((name) => lstatOf(join(folder, name)));
}
