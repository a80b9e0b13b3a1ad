/** Runs the `tests` that a policy carries. */
import type { Vault } from "../credentials/vault.ts";
import type { Decision } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import type { PolicyTest } from "../policy/schema/policy.ts";
import { writtenRequest } from "../request/view.ts";
import { NO_JUDGE } from "./decide.ts";
import type { Judge } from "./judge/judge.ts";
import { rehearse } from "./rehearse.ts";

export interface TestResult {
  test: PolicyTest;
  decision: Decision;
  result: "passed" | "failed" | "skipped";
}

export async function runTest(test: PolicyTest, policy: Policy, judge?: Judge, vault?: Vault): Promise<TestResult> {
  const decision = await rehearse(writtenRequest(test.method, test.url, test.headers, test.body, vault), policy, judge);
  if (decision === NO_JUDGE) return { test, decision, result: "skipped" };
  // A judge that gave no verdict has not shown that it would deny.
  const passed = decision.decision === test.expect && decision.code !== "no_verdict";
  return { test, decision, result: passed ? "passed" : "failed" };
}
