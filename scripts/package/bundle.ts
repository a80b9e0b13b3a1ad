/** The bundle, from which the binary, the installed command and the npm package are all made. */
import "@electric-sql/pglite"; // Downloads the package, so that its files can be found.
import { copyFileSync, globSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT: string = join(import.meta.dirname!, "..", "..");
export const SCRIPT = "main.js";
/** PGlite reads these from beside the script. Every other asset is imported as text, so a chunk holds it. */
export const ASSETS = ["pglite.wasm", "pglite.data", "initdb.wasm"];
const CHUNK_IMPORT = /import\(("\.\/[\w.-]+-[A-Z0-9]{8}\.js")\)/g;

export const FLAGS = [
  "--allow-all", // The sandbox is laid out from /proc, /sys and /dev, which Deno opens to nothing less.
  "--quiet", // Else the progress bar of each Worker's start erases part of a full-screen agent's screen.
  "--no-prompt",
  "--no-config",
  "--v8-flags=--max-semi-space-size=4,--no-allocation-site-pretenuring",
];

/** Runs a program in the repository. If it fails, this process ends with what it said. */
export function run(program: string, ...args: string[]): void {
  const { code, stderr } = new Deno.Command(program, { args, cwd: ROOT }).outputSync();
  if (code === 0) return;
  console.error(new TextDecoder().decode(stderr));
  Deno.exit(code);
}

/** In chunks, so that each command and each thread reads only the code that it runs. */
export function bundle(folder: string): void {
  mkdirSync(folder, { recursive: true });
  run(Deno.execPath(), "bundle", "--frozen", "--code-splitting", "--outdir", folder, "main.ts");
  const pglite = import.meta.resolve("@electric-sql/pglite");
  for (const name of ASSETS) copyFileSync(fileURLToPath(new URL(name, pglite)), join(folder, name));
}

/** Writes the bundle in `folder`, and the command that starts it with the Deno at `runtime` below it. */
export function writeCommand(folder: string, runtime: string): void {
  bundle(folder);
  // Each thread of `deno run` reads and keeps every file that an `import()` names literally, before it runs any.
  for (const path of globSync("*.js", { cwd: folder }).map((name) => join(folder, name))) {
    writeFileSync(path, readFileSync(path, "utf8").replace(CHUNK_IMPORT, "import(import.meta.resolve($1))"));
  }
  const lines = [
    "#!/bin/sh",
    'self=$(command -p readlink -f "$0")', // -p finds it whatever the PATH is.
    "export DENO_NO_UPDATE_CHECK=1", // The check would load the trusted roots before --upstream-ca is among them.
    `exec "\${self%/*}/${runtime}" run --cached-only ${FLAGS.join(" ")} "\${self%/*}/${SCRIPT}" "$@"`,
  ];
  writeFileSync(join(folder, "crabtrap"), `${lines.join("\n")}\n`, { mode: 0o755 });
}
