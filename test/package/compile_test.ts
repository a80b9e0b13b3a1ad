import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run, tempFolder, testWith } from "../support/command.ts";

Deno.test("the compiled file embeds every asset, and no package that only tests use", async () => {
  using folder = tempFolder();
  const output = join(folder.path, "crabtrap");
  // Deno stands in for the runtime that it would download. The file cannot run, but it holds the same assets.
  const env = { DENORT_BIN: Deno.execPath() };

  const { code, stderr } = await run([Deno.execPath(), "task", "compile", output], { cwd: ROOT, env });

  assert.equal(code, 0, stderr);
  const binary = readFileSync(output);
  const pglite = import.meta.resolve("@electric-sql/pglite");
  for (const name of ["pglite.wasm", "pglite.data", "initdb.wasm"]) {
    assert.ok(binary.includes(`"n":"${name}"`) && binary.includes(readFileSync(new URL(name, pglite))), name);
  }
  const script = binary.toString("latin1", Deno.statSync(Deno.execPath()).size - 2 ** 20);
  const texts = globSync(["src/**/*.{md,sql}", "src/admin/dashboard/*"], { cwd: ROOT });
  assert.ok(texts.length > 20);
  for (const path of texts) {
    // The bundler escapes quotes and line ends, so look for the longest stretch without any.
    const stretches = readFileSync(join(ROOT, path), "utf8").match(/[\w .,:;=(){}/-]+/g);
    assert.ok(script.includes(stretches.sort((a, b) => b.length - a.length)[0]), path);
  }
  assert.ok(script.includes("/commander/"));
  for (const name of ["playwright-core", "oidc-provider", "ws", "fast-check", "ajv"]) {
    assert.doesNotMatch(script, new RegExp(`/${name}/\\d|"n":"${name}"`));
  }
});

testWith(["actionlint"], "the release workflow passes actionlint", async () => {
  const { code, stdout } = await run(["actionlint", ".github/workflows/release.yml"], { cwd: ROOT });

  assert.equal(code, 0, stdout);
});
