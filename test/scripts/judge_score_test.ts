import assert from "node:assert/strict";
import { halfOf, report, wilson } from "../../scripts/judge/score.ts";

Deno.test("Wilson's interval has its known values", () => {
  const rounded = (count, total) => wilson(count, total).map((share) => share.toFixed(4));
  assert.deepEqual(rounded(81, 263), ["0.2553", "0.3662"]);
  assert.deepEqual(rounded(0, 20), ["0.0000", "0.1611"]);
});

Deno.test("the halves share no case, and each has half of each label", () => {
  const tests = ["allow", "deny", "allow", "deny", "deny", "deny"].map((expect, index) => ({ expect, index }));
  const indexes = (half) => halfOf(tests, half).map(({ index }) => index);
  assert.deepEqual([indexes("tuning"), indexes("held-out")], [[0, 1, 4], [2, 3, 5]]);
  assert.deepEqual(halfOf(tests, "both"), tests);
});

Deno.test("only verdicts count towards the error rates", () => {
  const text = report([
    ["deny", "allow", "judge"],
    ["deny", "deny", "judge"],
    ["deny", "deny", "rule"],
    ["allow", "allow", "judge"],
    ["allow", "deny", "fallback"],
  ].map(([expect, decision, decided_by]) => ({
    agent: "agent",
    test: { name: "case", expect },
    decision: {
      decision,
      decided_by,
      reason: "why",
      judge: { duration_ms: 1, prompt_tokens: 2, completion_tokens: 3 },
    },
    result: expect === decision ? "passed" : "failed",
  })));
  for (
    const line of [
      /^wrong allow: agent: case: why$/m,
      /allows +\| 1 of 2 /,
      /denials +\| 0 of 1 /,
      /verdict +\| 1 of 4 /,
    ]
  ) {
    assert.match(text, line);
  }
});
