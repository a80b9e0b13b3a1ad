/** Runs the user's own programs, outside any sandbox, so that nothing in the working folder has a say in what runs. */
import { execFile } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { promisify } from "node:util";

const PATIENCE_MS = 30_000;

/** What the program prints, or nothing if it is missing or fails. */
export async function outputOf(
  [name, ...args]: string[],
  more: Record<string, string> = {},
): Promise<string | undefined> {
  const variables = ownVariables();
  const program = variables.PATH.split(":").map((folder) => join(folder, name)).find((path) =>
    isAbsolute(path) && existsSync(path) && !isInProject(realpathSync(path))
  );
  const options = { cwd: "/", env: { ...variables, ...more }, timeout: PATIENCE_MS };
  return program && await promisify(execFile)(program, args, options).then(({ stdout }) => stdout, () => undefined);
}

/** The environment without what leads into the project, such as its virtualenv or its `node_modules/.bin`. */
export function ownVariables(): Record<string, string> {
  const { PATH = "", ...others } = Deno.env.toObject();
  // `npx` and `npm run` pass on the folder's .npmrc as variables.
  const fromFolder = (name: string): boolean => "npm_execpath" in others && /^npm_/.test(name);
  const kept = Object.entries(others).filter(([name, value]) =>
    !fromFolder(name) && !value.split(/[\s:=]/).concat(value).some(isInProject)
  );
  const path = PATH.split(":").filter((folder) =>
    isAbsolute(folder) && existsSync(folder) && !isInProject(realpathSync(folder))
  );
  return { ...Object.fromEntries(kept), PATH: path.join(":") };
}

let project: string | undefined;

function isInProject(path: string): boolean {
  project ??= projectFolder();
  return !holdsHome(project) && `${path}/`.startsWith(`${project}/`);
}

/** The top of the working folder's repository, or else that folder. */
function projectFolder(): string {
  for (let folder = Deno.cwd(); !holdsHome(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return folder;
  }
  return Deno.cwd();
}

const holdsHome = (folder: string): boolean => folder === "/" || `${homedir()}/`.startsWith(`${folder}/`);
