/** Looks through the folders that the command is given, for what it must not read or change. */
import { Buffer } from "node:buffer";
import { basename, dirname, join } from "node:path";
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
/** Tools' own files that often hold a login. */
const TOOL_SETTINGS =
  /\/\.(?:npmrc|yarnrc\.yml|pypirc|netrc|git-credentials|mcp\.json|claude\/settings(?:\.local)?\.json)$/;
/** Each pattern costs a match for every file, so these are few and loose. */
const CANDIDATES = [".*", "*.env", "HEAD", "mise.toml", "opencode.json*", "lefthook.yml"];

const MAX_PATH_BYTES = 4096;

export interface Survey {
  /** `.env` files, and others that may hold credentials. */
  settings: string[];
  autoRun: string[];
  /** Each `.git`, be it a folder or a file, and each other folder that git takes for a repository. */
  gits: string[];
  sockets: string[];
  /** Folders that cannot be listed, and so may hold anything. */
  locked: string[];
  /** Paths of any of these kinds that we cannot open, since they are too long or not UTF-8. */
  unreachable: string[];
}

/** `find` is several times faster than reading the folders here, and works while the proxy starts. */
export async function survey(folders: string[], skipped: string[], programs: Programs): Promise<Survey> {
  if (folders.length === 0) return sorted([], []);
  const literal = (path: string): string => path.replace(/[*?[\\]/g, "\\$&");
  const pruned = [...skipped, "/proc", "/sys"].flatMap((path) => ["-path", literal(path), "-prune", "-o"]);
  const find = (...tests: string[]) =>
    itemsFrom(programs.need("find", "findutils"), [...folders, ...pruned, ...tests, "-print0"]);
  const { items, success } = await find("(", "-type", "s", ...CANDIDATES.flatMap((name) => ["-o", "-name", name]), ")");
  const locked = success ? [] : (await find(..."-type d ( ! -readable -o ! -executable ) -prune".split(" "))).items;
  return sorted(items, locked);
}

function sorted(candidates: string[], locked: string[]): Survey {
  const found: Survey = { settings: [], autoRun: [], gits: [], sockets: [], locked, unreachable: [] };
  const parts = candidates.flatMap((path) => AUTO_RUN_PARTS.get(basename(path))?.map((part) => join(path, part)) ?? []);
  const isPart = new Set(parts);
  for (const path of new Set([...candidates, ...parts])) {
    const name = basename(path);
    const holdsSettings = DOTENV.test(name) || TOOL_SETTINGS.test(path);
    // Packages ship such files by the hundred. Nothing reads them there, and they must stay removable.
    const runs = (AUTO_RUN.has(name) || isPart.has(path)) && !path.includes("/node_modules/");
    const stats = lstatOf(path);
    if (!stats) {
      const matters = holdsSettings || runs || name === ".git";
      if (matters && (path.includes("\ufffd") || Buffer.byteLength(path) >= MAX_PATH_BYTES)) {
        found.unreachable.push(path);
      }
      continue;
    }
    if (stats.isSocket()) found.sockets.push(path);
    else if (holdsSettings) found.settings.push(path);
    if (name === ".git") found.gits.push(path);
    if (name === "HEAD" && isBareRepository(dirname(path))) found.gits.push(dirname(path));
    if (runs || AUTO_RUN_PARTS.has(name) && stats.isSymbolicLink()) found.autoRun.push(path);
  }
  return found;
}

function isBareRepository(folder: string): boolean {
  return basename(folder) !== ".git" && ["objects", "commondir"].some((name) => lstatOf(join(folder, name)));
}
