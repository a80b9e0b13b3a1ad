import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { ROOT } from "./support/command.ts";

/** In Deno these compare with `==`, even from node:assert/strict. Its default export and `strictEqual` do not. */
const LOOSE = /^import [^;]*(?:\* as|[{,]\s*(?:not)?(?:deep)?equal\b)[^;]*"node:assert/im;

Deno.test("no file imports a loose comparison by its name", () => {
  const files = globSync(`${ROOT}/{src,scripts,test}/**/*.ts`);

  assert(files.length > 0);
  assert.deepEqual(files.filter((file) => LOOSE.test(readFileSync(file, "utf8"))), []);
});
