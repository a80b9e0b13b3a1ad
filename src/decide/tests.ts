/** Runs the `tests` that a policy carries. */
import type { Judge } from "./judge/judge.ts";
import type { Decision } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import type { PolicyTest } from "../policy/schema/policy.ts";
import { writtenRequest } from "../request/view.ts";
import { decide, NO_JUDGE } from "./decide.ts";

export interface TestResult {
  test: PolicyTest;
  decision: Decision;
  result: "passed" | "failed" | "skipped";
}

export async function runTest(test: PolicyTest, policy: Policy, judge?: Judge): Promise<TestResult> {
  const decision = await decide(writtenRequest(test.method, test.url, test.headers, test.body), policy, judge);
  if (decision === NO_JUDGE) return { test, decision, result: "skipped" };
  // A judge that gave no verdict has not shown that it would deny.
  const unanswered = decision.decided_by === "fallback" && policy.instructions;
  return { test, decision, result: decision.decision === test.expect && !unanswered ? "passed" : "failed" };
}
