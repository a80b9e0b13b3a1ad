/** Installs the bundle with its own copy of Deno, so that it needs neither the clone nor the Deno that built it. */
import { copyFileSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, join, relative, resolve } from "node:path";
import { bundle, writeLauncher } from "./bundle.ts";

const given = resolve(Deno.env.get("DENO_INSTALL_ROOT") || join(homedir(), ".deno"));
// Like `deno install`, this takes the bin folder itself too.
const root = basename(given) === "bin" ? dirname(given) : given;
const [bin, lib] = [join(root, "bin"), join(root, "lib", "crabtrap")];
const [command, draft] = [join(bin, "crabtrap"), `${lib}.new`];

try {
  // A build that fails leaves the installed version as it was.
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(bin, { recursive: true });
  bundle(draft);
  copyFileSync(Deno.execPath(), join(draft, "deno"));
  writeLauncher(draft, "deno");
  rmSync(lib, { recursive: true, force: true });
  renameSync(draft, lib);
  rmSync(command, { force: true });
  symlinkSync(relative(Deno.realPathSync(bin), Deno.realPathSync(join(lib, "crabtrap"))), command);
} catch (error) {
  console.error(`Cannot install in ${root}: ${(error as Error).message}\nDENO_INSTALL_ROOT chooses another folder.`);
  Deno.exit(1);
}

console.log(`Installed ${command}`);
if (!Deno.env.get("PATH")?.split(delimiter).some((folder) => resolve(folder) === bin)) {
  console.log(`That folder is not on your PATH. To add it:\n  export PATH="${bin}:$PATH"`);
}
