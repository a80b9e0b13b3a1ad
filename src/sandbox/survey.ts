/** Looks through the folders that the command is given, for what it must not read or change. */
import { basename, dirname, join } from "node:path";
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
/** Every name that may be one of the above, or a part of a repository. */
const CANDIDATE = /^(?:\.|HEAD$|mise\.|opencode\.|lefthook)|\.env$/;

function anyOf(patterns: string): RegExp {
  return new RegExp(`^(?:${patterns.split(/\s+/).join("|")})$`);
}

export interface ProjectSurvey extends Omit<Found, "paths"> {
  /** `.env` files, and others that may hold credentials. */
  settings: string[];
  autoRun: string[];
  /** Each `.git`, be it a folder or a file, and each other folder that git takes for a repository. */
  gits: string[];
  sockets: string[];
}

export type Surveyor = (folders: string[]) => ProjectSurvey;

/** What it has seen of the project `cwd` is kept in crabtrap's `home`. */
export function surveyor(home: string, cwd: string, hidden: string[]): Surveyor {
  const search = new TreeSearch(CANDIDATE, [...hidden, "/proc", "/sys", "/dev"], join(home, "listings"), cwd);
  return (folders) => sorted(search.find(folders), folders);
}

function sorted({ paths, locked, unreachable }: Found, folders: string[]): ProjectSurvey {
  const found: ProjectSurvey = { settings: [], autoRun: [], gits: [], sockets: [], locked, unreachable };
  for (const path of new Set([...folders, ...paths])) {
    const [name, stats] = [basename(path), lstatOf(path)];
    if (!stats) continue;
    const parts = (table: Map<string, string[]>): string[] =>
      table.get(name)?.map((part) => join(path, part)).filter((part) => lstatOf(part)) ?? [];
    if (stats.isSocket()) found.sockets.push(path);
    else if (name === ".envs") found.settings.push(...pathsIn(path).flatMap((path) => [path, ...pathsIn(path)]));
    else found.settings.push(...SETTINGS.test(name) ? [path] : parts(SETTINGS_PARTS));
    if (name === ".git") found.gits.push(path);
    if (name === "HEAD" && isBareRepository(dirname(path))) found.gits.push(dirname(path));
    // Packages ship such files by the hundred. Nothing reads them there, and they must stay removable.
    if (path.includes("/node_modules/")) continue;
    const whole = AUTO_RUN.test(name) || AUTO_RUN_PARTS.has(name) && stats.isSymbolicLink();
    found.autoRun.push(...whole ? [path] : parts(AUTO_RUN_PARTS));
  }
  return found;
}

function isBareRepository(folder: string): boolean {
  return basename(folder) !== ".git" && ["objects", "commondir"].some((name) => lstatOf(join(folder, name)));
}
