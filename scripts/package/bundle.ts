/** The bundle, from which the binary, the installed command and the npm package are all made. */
import "@electric-sql/pglite"; // Downloads the package, so that its files can be found.
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT: string = join(import.meta.dirname!, "..", "..");
export const SCRIPT = "crabtrap.js";
/** PGlite reads these from beside the script. Every other asset is imported as text, so the script holds it. */
export const ASSETS = ["pglite.wasm", "pglite.data", "initdb.wasm"];

export const FLAGS = [
  "--allow-all", // The sandbox is laid out from /proc, /sys and /dev, which Deno opens to nothing less.
  "--quiet", // Else the progress bar of each Worker's start erases part of a full-screen agent's screen.
  "--no-prompt",
  "--no-config",
  "--v8-flags=--max-semi-space-size=4",
];

/** Runs a program in the repository. If it fails, this process ends with what it said. */
export function run(program: string, ...args: string[]): void {
  const { code, stderr } = new Deno.Command(program, { args, cwd: ROOT }).outputSync();
  if (code === 0) return;
  console.error(new TextDecoder().decode(stderr));
  Deno.exit(code);
}

export function bundle(folder: string): void {
  mkdirSync(folder, { recursive: true });
  run(Deno.execPath(), "bundle", "--frozen", "--output", join(folder, SCRIPT), "main.ts");
  const pglite = import.meta.resolve("@electric-sql/pglite");
  for (const name of ASSETS) copyFileSync(fileURLToPath(new URL(name, pglite)), join(folder, name));
}

/** Writes the command that starts the bundle in `folder`, with the Deno at `runtime` below it. */
export function writeLauncher(folder: string, runtime: string): void {
  const lines = [
    "#!/bin/sh",
    'self=$(command -p readlink -f "$0")', // -p finds it whatever the PATH is.
    "export DENO_NO_UPDATE_CHECK=1", // The check would load the trusted roots before --upstream-ca is among them.
    `exec "\${self%/*}/${runtime}" run --cached-only ${FLAGS.join(" ")} "\${self%/*}/${SCRIPT}" "$@"`,
  ];
  writeFileSync(join(folder, "crabtrap"), `${lines.join("\n")}\n`, { mode: 0o755 });
}
