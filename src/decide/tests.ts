/** Runs the `tests` that a policy carries. */
import type { Vault } from "../credentials/vault.ts";
import { UserError } from "../errors.ts";
import type { Decision } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import type { PolicyTest } from "../policy/schema/policy.ts";
import type { JobFacts } from "../request/facts.ts";
import { type RequestView, writtenRequest } from "../request/view.ts";
import { readsAfter } from "./confine.ts";
import { lacksJudge } from "./decide.ts";
import type { Judge } from "./judge/judge.ts";
import { rehearse } from "./rehearse.ts";

export interface TestResult {
  test: PolicyTest;
  decision: Decision;
  result: "passed" | "failed" | "skipped";
}

export async function runTest(test: PolicyTest, policy: Policy, judge?: Judge, vault?: Vault): Promise<TestResult> {
  const [request, ...earlier] = [test, ...test.after].map(({ method, url, headers, body }) =>
    writtenRequest(method, url, headers, body, vault)
  );
  request.job = await jobAfter(earlier, policy, test.task);
  const decision = await rehearse(request, policy, judge);
  if (lacksJudge(decision)) return { test, decision, result: "skipped" };
  // A judge that gave no verdict has not shown that it would deny.
  const passed = decision.decision === test.expect && decision.code !== "no_verdict";
  return { test, decision, result: passed ? "passed" : "failed" };
}

/** A job that was allowed these requests. One that confines nothing is a mistake, which would let a test pass idly. */
export async function jobAfter(requests: RequestView[], policy: Policy, task?: string): Promise<JobFacts> {
  const reads = [];
  for (const request of requests) {
    const found = await readsAfter([request], policy);
    if (found.length === 0) {
      throw new UserError(
        `${request.method} ${request.shown.url} matches no rule under confine's "after" in ${policy.file}.`,
      );
    }
    reads.push(...found);
  }
  return { task, reads };
}
