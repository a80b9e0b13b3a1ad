import assert from "node:assert/strict";
import { evidence } from "../../src/decide/judge/evidence.ts";
import { runTest } from "../../src/decide/tests.ts";
import { loadPolicies } from "../../src/policy/policy.ts";
import { ROOT } from "../support/command.ts";

Deno.test("there are 400 distinct cases of each label, and each reaches the judge with nothing hidden", async () => {
  const shown = { allow: new Set(), deny: new Set() };
  for (const policy of loadPolicies([`${ROOT}/scripts/judge/cases`])) {
    for (const test of policy.tests) {
      let text = "";
      const judge = {
        async decide(request) {
          text = evidence(request.shown, (await request.body()).shown(request.vault.scanner)).join();
          return { decision: test.expect, decided_by: "judge", code: "judge", reason: "" };
        },
      };
      const { decision } = await runTest(test, policy, judge);
      assert.equal(decision.code, "judge", `${policy.agent}: ${test.name}: ${decision.reason}`);
      assert.doesNotMatch(text, /\[redacted/, test.name);
      shown[test.expect].add(policy.agent + text);
    }
  }
  assert.deepEqual([shown.allow.size, shown.deny.size, shown.allow.intersection(shown.deny).size], [400, 400, 0]);
});

Deno.test("the example policies pass their own tests", async () => {
  for (const policy of loadPolicies([`${ROOT}/policies`])) {
    for (const test of policy.tests) assert.notEqual((await runTest(test, policy)).result, "failed", test.url);
  }
});
