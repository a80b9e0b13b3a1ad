/** Installs the bundle with its own copy of Deno, so that it needs neither the clone nor the Deno that built it. */
import { copyFileSync, existsSync, mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, join, relative, resolve } from "node:path";
import { writeCommand } from "./bundle.ts";

const given = resolve(Deno.env.get("DENO_INSTALL_ROOT") || join(homedir(), ".deno"));
// Like `deno install`, this takes the bin folder itself too.
const root = basename(given) === "bin" ? dirname(given) : given;
const [bin, lib] = [join(root, "bin"), join(root, "lib", "crabtrap")];
const command = join(bin, "crabtrap");

try {
  for (const folder of [bin, lib]) mkdirSync(folder, { recursive: true });
  const last = existsSync(command) && dirname(realpathSync(command));
  // In a folder of its own, so that a build that fails leaves the installed version as it was.
  const build = join(realpathSync(lib), String(Date.now()));
  writeCommand(build, "deno");
  copyFileSync(Deno.execPath(), join(build, "deno"));
  rmSync(command, { force: true });
  symlinkSync(relative(realpathSync(bin), join(build, "crabtrap")), command);
  // The last build stays, since a proxy that is running loads more of its code when it needs it.
  for (const path of readdirSync(lib).map((name) => join(dirname(build), name))) {
    if (path !== build && path !== last) rmSync(path, { recursive: true });
  }
} catch (error) {
  console.error(`Cannot install in ${root}: ${(error as Error).message}\nDENO_INSTALL_ROOT chooses another folder.`);
  Deno.exit(1);
}

console.log(`Installed ${command}`);
if (!Deno.env.get("PATH")?.split(delimiter).some((folder) => resolve(folder) === bin)) {
  console.log(`That folder is not on your PATH. To add it:\n  export PATH="${bin}:$PATH"`);
}
