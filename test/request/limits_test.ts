import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { closedJson, readJson, readJsonDocument } from "../../src/json.ts";
import { formFields } from "../../src/request/form.ts";
import { multipartFields } from "../../src/request/multipart.ts";
import { percentDecoded } from "../../src/request/path.ts";
import { hostileRequests, reading } from "../support/hostile_requests.ts";
import { decideText, policyOf } from "../support/policy.ts";

const seeded = { seed: Number(Deno.env.get("CRABTRAP_TEST_SEED") ?? 1), numRuns: 300 };
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at)).join("");

Deno.test("each reader takes input up to its limit, and refuses what is past it", async () => {
  const [json, graphql] = [{ json: { a: "x" } }, { graphql: { fields: "x" } }];
  const part = '--b\r\nContent-Disposition: form-data; name="b"\r\n\r\n1\r\n';
  for (
    const [when, type, limit, make] of [
      [json, "application/json", 500_000, (count) => `[${"0,".repeat(count - 1)}0]`],
      [json, "application/json", 256, (count) => "[".repeat(count) + "]".repeat(count)],
      [json, "application/x-www-form-urlencoded", 10_000, (count) => `b${"&b".repeat(count - 1)}`],
      [json, "multipart/form-data; boundary=b", 10_000, (count) => `${part.repeat(count)}--b--`],
      [graphql, "application/json", 100, (count) => JSON.stringify(Array(count).fill({ query: "{a}" }))],
      [graphql, "application/graphql", 1000, (count) => `{...F0}${times(count, (at) => `fragment F${at} on Q{a}`)}`],
      [graphql, "application/graphql", 128, (count) => "{a".repeat(count) + "}".repeat(count)],
      [graphql, "application/graphql", 50_000, (count) => `{${"a ".repeat(count - 2)}}`],
    ]
  ) {
    const policy = policyOf({ deny: [{ prefix: "a.test", when }], mode: "observe" });
    const codeAt = async (count) =>
      (await decideText(policy, "POST https://a.test/", { headers: [["Content-Type", type]], body: make(count) })).code;
    assert.deepEqual([await codeAt(limit), await codeAt(limit + 1)], ["no_rule", "unreadable"], `${type} ${limit}`);
  }
  assert.equal((await decideText(policyOf({}), `https://a.test/?${"a&".repeat(10_001)}`)).code, "malformed");
});

Deno.test("a request that is made to be hard to read gets a decision", async () => {
  await fc.assert(
    fc.asyncProperty(hostileRequests, fc.constantFrom(1, 30, 20_000), async (hostile, bytes) => {
      for (const { code } of await reading(hostile, bytes)()) {
        assert.match(code, /^(?:rule|no_rule|malformed|unreadable)$/);
      }
    }),
    seeded,
  );
});

Deno.test("JSON is read as the runtime reads it, and its opening can be closed", async () => {
  await fc.assert(
    fc.property(fc.json(), fc.nat(), fc.constantFrom("", '"', ",", "}", "\\"), (text, place, damage) => {
      const at = place % text.length;
      assert.deepEqual(readJsonDocument(text)?.value, JSON.parse(text));
      if (/^[{[]/.test(text)) JSON.parse(closedJson(text.slice(0, at + 1)));
      const damaged = text.slice(0, at) + damage + text.slice(at + 1);
      if (readJson(damaged) !== undefined) assert.deepEqual(readJson(damaged), JSON.parse(damaged));
    }),
    seeded,
  );
});

Deno.test("the forms that the runtime writes are read field for field", async () => {
  const fields = fc.array(fc.tuple(fc.stringMatching(/^[\w.[\] é-]{1,12}$/), fc.string({ unit: "grapheme" })), {
    minLength: 1,
  });
  await fc.assert(
    fc.asyncProperty(fields, async (pairs) => {
      const data = new FormData();
      for (const [name, value] of pairs) data.append(name, value);
      const response = new Response(data);
      const parts = multipartFields(Buffer.from(await response.bytes()), response.headers.get("content-type"));
      for (const read of [parts, formFields(`${new URLSearchParams(pairs)}`)]) {
        assert.deepEqual(read.map(({ name, value }) => [name, value]), pairs);
      }
    }),
    seeded,
  );
});

Deno.test("any bytes can be percent-decoded, and UTF-8 comes back as it was", async () => {
  const escaped = (bytes) => Buffer.from(bytes).toString("hex").replace(/../g, "%$&");
  const bytes = fc.array(fc.constantFrom(0x80, 0x8f, 0x90, 0xa0, 0xbf, 0xc0, 0xc2, 0xe0, 0xed, 0xf0, 0xf4, 0xf5));
  await fc.assert(
    fc.property(bytes, fc.string({ unit: "binary" }), (noise, text) => {
      assert.ok(percentDecoded(`${escaped(noise)}/${escaped(text)}`).endsWith(`/${text}`));
    }),
    seeded,
  );
});
