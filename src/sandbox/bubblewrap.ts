/** What an isolated command can see, as arguments for bubblewrap. */
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { UserError } from "../errors.ts";
import { LINK_FOLDER } from "./link.ts";

export interface View {
  hidden: string[];
  readOnly: string[];
}

/** It reads no start-up file, and takes no function from the environment. */
export const BASH = ["bash", "--norc", "-p", "-c"];

const BASE = [
  "--die-with-parent --unshare-user --unshare-net --unshare-pid --unshare-ipc --cap-drop ALL",
  "--bind / / --dev /dev --proc /proc --ro-bind /proc/sys /proc/sys --ro-bind-try /sys /sys --tmpfs /run",
].join(" ").split(" ");

/** Why commands cannot be isolated here, and how to mend that; nothing if they can. */
export function whyNoIsolation(): string | undefined {
  if (Deno.build.os !== "linux") return "that needs Linux. Use a container behind deploy/firewall.sh";
  const { error, status, stderr } = spawnSync("bwrap", [...BASE, ...BASH, ":"], { encoding: "utf8" });
  if (error) return "bwrap is not on the PATH. Install the package bubblewrap";
  if (status === 0) return undefined;
  if (stderr.includes("execvp")) return "bash is not on the PATH. Install the package bash";
  return `bubblewrap failed (${stderr.trim().split("\n")[0]}). Let it make user namespaces; see docs/isolation.md`;
}

export function bubblewrapArguments(view: View, linkFolder: string): string[] {
  const [hidden, readOnly] = [view.hidden, view.readOnly].map(onDisk);
  const cwd = Deno.cwd();
  const covering = hidden.find((path) => isWithin(cwd, path));
  if (covering) {
    throw new UserError(`The command cannot start in ${cwd}, since ${covering} is hidden from it. Start elsewhere.`);
  }
  const outermost = hidden.filter((path) => !hidden.some((other) => other !== path && isWithin(path, other)));
  return [
    ...BASE,
    ...pins([...hidden, ...readOnly]),
    // Removable disks are mounted there.
    ...cwd.startsWith("/run/media/") ? ["--bind", cwd, cwd] : [],
    ...readOnly.flatMap((path) => ["--ro-bind", path, path]),
    ...outermost.flatMap((path) =>
      Deno.statSync(path).isDirectory ? ["--tmpfs", path, "--remount-ro", path] : ["--ro-bind", "/dev/null", path]
    ),
    ...["--ro-bind", linkFolder, LINK_FOLDER, "--chdir", cwd],
  ];
}

/**
 * Keeps the folders above each path from being renamed, which would let another file take its place. Linux refuses to
 * rename a folder that is mounted on anywhere, so this mounts on a second view of the files, and then covers that up.
 * In the first view, the mounts would make moves between those folders fail.
 */
function pins(paths: string[]): string[] {
  const above = (path: string): string[] => dirname(path) === "/" ? [] : [dirname(path), ...above(dirname(path))];
  const deepestFirst = [...new Set(paths.flatMap(above))].sort((a, b) => b.length - a.length);
  return ["--bind", "/", "/run/pins", ...deepestFirst.flatMap((path) => ["--tmpfs", `/run/pins${path}`])]
    .concat("--tmpfs", "/run");
}

/** Real paths, without pipes such as the shell's `<(…)`. */
function onDisk(paths: string[]): string[] {
  const stored = ({ isFile, isDirectory }: Deno.FileInfo): boolean => isFile || isDirectory;
  const found = paths.filter((path) => existsSync(path) && stored(Deno.statSync(path)));
  return [...new Set(found.map((path) => Deno.realPathSync(path)))];
}

const isWithin = (path: string, folder: string): boolean => `${path}/`.startsWith(`${folder}/`);
