import * as fc from "fast-check";
import assert from "node:assert/strict";
import { wideningsOf } from "../../src/eval/widenings.ts";
import { policyOf, ruling } from "../support/policy.ts";

const kinds = (base, draft) => wideningsOf(policyOf(base), policyOf(draft)).map(({ kind }) => kind);
const [all, some] = [{ prefix: "a.example" }, { prefix: "a.example/x" }];
const token = (digit) => `sha256:${digit.repeat(64)}`;

Deno.test("each widening is found, and its reverse is none", () => {
  for (
    const [kind, narrow, wide] of [
      ["mode", {}, { mode: "observe" }],
      ["instructions", {}, { instructions: "Anything." }],
      ["private", { private: ["10.1.2.3:80"] }, { private: ["10.0.0.0/8"] }],
      ["passthrough", { passthrough: ["x.a.example"] }, { passthrough: ["*.a.example"] }],
      ["tokens", { tokens: [token("a")] }, { tokens: [token("a"), token("b")] }],
      ["secrets", { secrets: { KEY: { hosts: ["a.example"], exclusive: false } } }, {
        secrets: { KEY: { hosts: ["a.example", "b.example"], exclusive: false } },
      }],
      ["limit", { limit: "60/min" }, { limit: "3600/hour" }],
      ["limit", { limit: "60/min" }, {}],
      ["limit", { allow: [{ ...all, limit: "1/day" }] }, { allow: [all] }],
      ["limit", { ask: [{ ...all, limit: "1/day" }] }, { ask: [{ ...all, limit: "2/day" }] }],
      ["budget", { budget: { tokens: 5 } }, { budget: { tokens: 6 } }],
      ["confine", { confine: [{ after: [all] }] }, { confine: [{ after: [some] }] }],
      ["confine", { confine: [{ after: [all], only: [some] }] }, { confine: [{ after: [all], only: [all] }] }],
      ["confine", { confine: [{ after: [all] }] }, { confine: [{ after: [all], otherwise: "ask" }] }],
      ["logins", {}, { logins: { origin: "git.example", kind: "GitHub token" } }],
      ["judge_denials", {}, { judge_denials: "99/hour" }],
      ["sandbox", { sandbox: { read: ["~/notes"] } }, { sandbox: { write: ["~/notes"] } }],
      ["deny", { deny: [all] }, { deny: [{ ...all, quiet: true }] }],
      ["allow", {}, { use: [{ npm: { hosts: ["registry.example.com"] } }] }],
      ["deny", { deny: [all] }, { deny: [some] }],
      ["deny", { deny: [all] }, { ask: [all] }],
      ["ask", { ask: [some], allow: [all] }, { allow: [all] }],
      ["allow", { allow: [some] }, { allow: [all] }],
      ["allow", { allow: [{ ...all, when: { json: { method: "ping" } } }] }, { allow: [all] }],
      ["leaks", { allow: [all] }, { allow: [{ ...all, leaks: "allow" }] }],
      ["leaks", { allow: [{ ...all, leaks: "allow" }, { ...some, leaks: "deny" }] }, {
        allow: [{ ...all, leaks: "allow" }],
      }],
    ]
  ) {
    assert.deepEqual(
      [[...new Set(kinds(narrow, wide))], kinds(wide, narrow), kinds(wide, wide)],
      [[kind], [], []],
      JSON.stringify(wide),
    );
  }
  const secret = (...hosts) => ({ secrets: { KEY: { hosts } } });
  assert.deepEqual(kinds(secret("a.example", "b.example"), secret("a.example")), ["secrets"]);
  assert.deepEqual(kinds({ mode: "observe" }, { allow: [all] }), []);
  assert.deepEqual(kinds({ tokens: [token("a")] }, {}), ["tokens"]);
});

Deno.test("with no widening, no request gains an allow or loses a deny", async () => {
  const path = (...words) =>
    fc.array(fc.constantFrom(...words), { maxLength: 2 }).map((parts) => parts.map((part) => `/${part}`).join(""));
  const rule = fc.record({
    glob: fc.tuple(fc.constantFrom("x.a.example", "*.a.example"), path("a", "1", "*", "a*", "**", "{id}")).map((
      parts,
    ) => parts.join("")),
    methods: fc.constantFrom(undefined, ["GET"], ["GET", "POST"]),
  });
  const requests = ["GET", "POST"].flatMap((method) =>
    ["x", "y"].flatMap((host) =>
      ["/", "/a", "/1", "/ab", "/a/", "/a/1", "/1/a", "/a/a/a"].map((path) =>
        `${method} https://${host}.a.example${path}`
      )
    )
  );
  await fc.assert(
    fc.asyncProperty(fc.constantFrom("allow", "deny"), rule, rule, async (action, before, after) => {
      const [base, draft] = [{ [action]: [before] }, { [action]: [after] }];
      fc.pre(kinds(base, draft).length === 0);
      const [inner, outer] = action === "allow" ? [draft, base] : [base, draft];
      for (const request of requests) {
        if (await ruling(inner, request) === action) assert.equal(await ruling(outer, request), action, request);
      }
    }),
    { seed: 1, numRuns: 60 },
  );
});

Deno.test("a preset's rules that share a name are one widening", () => {
  const texts = wideningsOf(policyOf({}), policyOf({ use: [{ github: { read: ["acme/app"] } }] })).map(JSON.stringify);
  assert.ok(texts.length > 0);
  assert.deepEqual(texts, [...new Set(texts)]);
});
