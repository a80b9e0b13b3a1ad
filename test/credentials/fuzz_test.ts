import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { withBase64AsText } from "../../src/credentials/base64_text.ts";
import { redacted, redactedHeaders } from "../../src/credentials/redact.ts";
import { ScanStream } from "../../src/credentials/scan_stream.ts";
import { NO_VAULT } from "../../src/credentials/vault.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { hostileText, KNOWN_HOSTILE, repeated } from "../support/hostile_text.ts";

const { scanner } = NO_VAULT;
const TOKEN = CREDENTIALS[0].value;

// Work that grew with the square of the length would take hours here. `deno task bench:scan` has the bound on time.
Deno.test("a credential is found and hidden after a long stretch of hostile text", async () => {
  for (const hostile of [...KNOWN_HOSTILE, ...await fc.sample(hostileText, { seed: 2, numRuns: 40 })]) {
    const text = `${repeated(hostile, 200_000)} ! ${TOKEN} `;
    assert.equal(scanner.find(text).at(-1).kind, "GitHub token", hostile.unit);
    assert.ok(!withBase64AsText(redacted(text, scanner)).includes(TOKEN), hostile.unit);
    assert.ok(!redactedHeaders([["cookie", text.slice(-60_000)]], scanner)[0][1].includes(TOKEN), hostile.unit);
  }
});

Deno.test("megabytes of one run, or of credentials, overflow no stack and leave a short text", () => {
  for (const unit of ["eyJ-", "password: a\n", "pwd=abc&", "://a:b@c", `${TOKEN} `, btoa("pwd=abcdefg&") + " "]) {
    const text = `Bearer /bot1:${unit.repeat(8e6 / unit.length)} ${TOKEN}`;
    const shown = redacted(text, scanner);
    assert.ok(shown.length < text.length + 300_000 && !shown.includes(TOKEN), unit);
  }
});

const mixture = fc.array(fc.tuple(hostileText, fc.integer({ min: 1, max: 700 })), { maxLength: 8 })
  .map((parts) => parts.map(([hostile, length]) => repeated(hostile, length)).join(" "));

Deno.test("hostile text gives the same findings whole and in chunks", async () => {
  await fc.assert(
    fc.property(mixture, fc.integer({ min: 1, max: 1500 }), (text, size) => {
      const [bytes, findings] = [Buffer.from(text, "latin1"), []];
      const stream = new ScanStream(scanner, (finding) => findings.push(finding));
      for (let at = 0; at < bytes.length; at += size) stream.push(bytes.subarray(at, at + size));
      stream.end();
      assert.deepEqual(findings, scanner.find(text));
    }),
    { seed: 3, numRuns: 1000 },
  );
});

Deno.test("whatever a JSON string holds, redaction leaves the fields beside it", async () => {
  await fc.assert(
    fc.property(mixture, mixture, (before, after) => {
      const shown = JSON.parse(redacted(JSON.stringify({ before, command: "halt", after }), scanner));
      assert.deepEqual([Object.keys(shown), shown.command], [["before", "command", "after"], "halt"]);
    }),
    { seed: 4, numRuns: 1000 },
  );
});
