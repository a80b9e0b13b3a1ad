/** Builds a tarball for `npm install --global`: `pack.ts [FOLDER]`. */
import { copyFileSync, mkdirSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import config from "../../deno.json" with { type: "json" };
import { ROOT, run, writeCommand } from "./bundle.ts";

const output = resolve(Deno.args[0] ?? join(ROOT, "dist"));
const manifest = {
  name: "crabtrap",
  version: config.version,
  license: "MIT",
  type: "module",
  bin: { crabtrap: "crabtrap" },
  os: ["linux", "darwin"],
  dependencies: { deno: Deno.version.deno },
};

using folder = mkdtempDisposableSync(join(tmpdir(), "crabtrap-"));
writeCommand(folder.path, "node_modules/deno/deno");
writeFileSync(join(folder.path, "package.json"), JSON.stringify(manifest, null, 2));
copyFileSync(join(ROOT, "LICENSE"), join(folder.path, "LICENSE"));
mkdirSync(output, { recursive: true });
run("npm", "pack", folder.path, "--pack-destination", output);
console.log(`Wrote ${join(output, `crabtrap-${config.version}.tgz`)}`);
