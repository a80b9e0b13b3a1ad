import assert from "node:assert/strict";
import { evidence } from "../../src/judge/evidence.ts";

Deno.test("headers and bodies are capped with a warning, and the headers that matter come first", () => {
  const headers = [...Array(100).fill(["X-Filler", "x".repeat(100)]), ["Content-Type", "text/plain"]];

  const shown = JSON.parse(evidence({ method: "POST", url: "https://a.test/", headers }, '"}'.repeat(10_000)));

  assert.deepEqual(shown.headers[0], ["Content-Type", "text/plain"]);
  assert.ok(shown.headers.flat().join("").length <= 4096);
  assert.equal(shown.body.length, 16 * 1024);
  assert.match(shown.warnings.join(), /headers did not fit.*truncated/);
});
