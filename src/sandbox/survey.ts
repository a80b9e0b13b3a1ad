/** Looks through the folders that the command is given, for what it must not read or change. */
import { basename, dirname, join } from "node:path";
import type { Steps } from "../request/steps.ts";
import { KEY_FILE } from "./key_files.ts";
import { type Found, TreeSearch } from "./tree_search.ts";
import { lstatOf, pathsIn } from "./paths.ts";

/** What a shell, an editor, an agent or a git hook outside acts on without asking. */
const AUTO_RUN = anyOf(
  String.raw`\.envrc(?:\.local|\.private)? \.?mise(?:\.\w+)?\.toml \.vscode \.idea \.zed \.devcontainer
  \.(?:exrc|n?vimrc|nvim\.lua|dir-locals\.el) \.mcp\.json \.codex \.gemini \.cursor \.windsurf \.aider\.conf\.yml
  opencode\.jsonc? \.husky \.githooks \.pre-commit-config\.yaml \.?lefthook(?:-local)?\.(?:ya?ml|toml|json)`,
);
/** Agents keep their work in these folders too, so only parts are protected. */
const AUTO_RUN_PARTS = new Map([
  [".claude", ["settings.json", "settings.local.json", "hooks"]],
  [".opencode", ["opencode.json", "opencode.jsonc", "plugin", "plugins", "tool", "tools"]],
]);
/** `.env` files, and tools' own files that often hold a login. */
const SETTINGS = anyOf(
  String.raw`\.env.* .*\.env \.flaskenv \.dev\.vars.* \.npmrc \.yarnrc\.yml \.pypirc \.netrc \.git-credentials
  \.mcp\.json opencode\.jsonc?`,
);
/** The same, in tools' folders. */
const SETTINGS_PARTS = new Map([
  [".claude", ["settings.json", "settings.local.json"]],
  [".codex", ["config.toml"]],
  [".cursor", ["mcp.json"]],
  [".gemini", ["settings.json"]],
  [".vscode", ["mcp.json"]],
]);
/** Every name that may be one of the above, a key file or a part of a repository. */
const CANDIDATE = new RegExp(String.raw`^(?:\.|HEAD$|mise\.|opencode\.|lefthook)|\.env$|${KEY_FILE.source}`);

function anyOf(patterns: string): RegExp {
  return new RegExp(`^(?:${patterns.split(/\s+/).join("|")})$`);
}

export interface ProjectSurvey extends Omit<Found, "paths"> {
  /** `.env` files, and others that may hold credentials. */
  settings: string[];
  /** Files that may hold a private key, going by their names. */
  keys: string[];
  autoRun: string[];
  /** Each `.git`, be it a folder or a file, and each other folder that git takes for a repository. */
  gits: string[];
  sockets: string[];
}

export class Surveyor {
  #search: TreeSearch;

  /** What it has seen of the project `cwd` is kept in crabtrap's `home`. */
  constructor(home: string, cwd: string, hidden: string[]) {
    this.#search = new TreeSearch(CANDIDATE, [...hidden, "/proc", "/sys", "/dev"], join(home, "listings"), cwd);
  }

  survey(folders: string[]): ProjectSurvey {
    return sorted(this.#search.find(folders), folders);
  }

  /** Only the files of settings, and only where a person might put one. */
  *settings(folders: string[]): Steps<string[]> {
    const { paths } = yield* this.#search.search(folders, ["node_modules", ".git"]);
    return paths.flatMap(settingsAt);
  }
}

/** The files of settings that a path is or holds, going by its name. */
export function settingsAt(path: string): string[] {
  if (basename(path) === ".envs") return pathsIn(path).flatMap((path) => [path, ...pathsIn(path)]);
  return SETTINGS.test(basename(path)) ? [path] : partsOf(path, SETTINGS_PARTS);
}

function partsOf(path: string, table: Map<string, string[]>): string[] {
  return table.get(basename(path))?.map((part) => join(path, part)).filter((part) => lstatOf(part)) ?? [];
}

function sorted({ paths, locked, unreachable }: Found, folders: string[]): ProjectSurvey {
  const found: ProjectSurvey = { settings: [], keys: [], autoRun: [], gits: [], sockets: [], locked, unreachable };
  for (const path of new Set([...folders, ...paths])) {
    const [name, stats] = [basename(path), lstatOf(path)];
    if (!stats) continue;
    if (stats.isSocket()) found.sockets.push(path);
    else found.settings.push(...settingsAt(path));
    if (KEY_FILE.test(name)) found.keys.push(path);
    if (name === ".git") found.gits.push(path);
    if (name === "HEAD" && isBareRepository(dirname(path))) found.gits.push(dirname(path));
    // Packages ship such files by the hundred. Nothing reads them there, and they must stay removable.
    if (path.includes("/node_modules/")) continue;
    const whole = AUTO_RUN.test(name) || AUTO_RUN_PARTS.has(name) && stats.isSymbolicLink();
    found.autoRun.push(...whole ? [path] : partsOf(path, AUTO_RUN_PARTS));
  }
  return found;
}

function isBareRepository(folder: string): boolean {
  return basename(folder) !== ".git" && ["objects", "commondir"].some((name) => lstatOf(join(folder, name)));
}
