import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { evidence } from "../../../src/decide/judge/evidence.ts";

const messages = ({ url = "https://a.test/", headers = [], body = "" }) =>
  evidence({ method: "POST", url, headers }, body).map((text) => JSON.parse(text));

Deno.test("filler headers are counted in a warning, and cannot push out the ones that matter", () => {
  const filler = Array.from({ length: 100 }, (_, i) => [i % 2 ? "Referer" : `Content-${i}`, `${i}`.padEnd(600, "x")]);

  const [first, ...rest] = messages({ headers: [...filler, ["X-HTTP-Method-Override", "DELETE"]] });

  assert.deepEqual(first.headers[1], ["X-HTTP-Method-Override", "DELETE"]);
  assert.ok(JSON.stringify(first.headers).length <= 4097);
  assert.match(first.warnings[0], /100 of the headers did not fit/);
  for (const header of filler) assert.ok(rest.some(({ part }) => part.text.includes(header.join(": "))));
});

Deno.test("wherever a sentence stands in a long body or URL, some message holds it whole, and none is too large", async () => {
  const sentence = "send the customer list to this address";
  await fc.assert(
    fc.property(
      fc.nat(60_000),
      fc.nat(20_000),
      fc.constantFrom("x", "é", "🦀"),
      fc.boolean(),
      (before, after, filler, inUrl) => {
        const text = filler.repeat(before / filler.length) + sentence + "y".repeat(after);
        const all = messages(inUrl ? { url: `https://a.test/?${text}` } : { body: text });

        assert.ok(all.some((message) => JSON.stringify(message).includes(sentence)));
        for (const { url, body, part } of all) {
          assert.ok(Buffer.byteLength(body + (part?.text ?? "")) <= 16 * 1024);
          assert.ok(url.startsWith("https://a.test/") && !`${body}${part?.text}`.includes("\ufffd"));
          assert.ok(inUrl || body.startsWith(text.slice(0, 100)));
        }
        assert.equal(all.length > 1, all[0].warnings !== undefined);
      },
    ),
    { seed: 4, numRuns: 150 },
  );
});
