/**
 * Builds the single executable: `compile.ts [FILE]`. Compiling the bundle leaves out the packages that tests use.
 * To test it: CRABTRAP_TEST_COMMAND=$PWD/dist/crabtrap deno test -A --no-check test/e2e
 */
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { ASSETS, bundle, FLAGS, ROOT, run, SCRIPT } from "./bundle.ts";

const output = resolve(Deno.args[0] ?? join(ROOT, "dist", "crabtrap"));
using folder = mkdtempDisposableSync(join(tmpdir(), "crabtrap-"));
bundle(folder.path);
const assets = ASSETS.flatMap((name) => ["--include", join(folder.path, name)]);
run(Deno.execPath(), "compile", "--no-check", ...FLAGS, ...assets, "--output", output, join(folder.path, SCRIPT));
console.log(`Wrote ${output}`);
