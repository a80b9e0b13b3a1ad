/** One eval: the draft's tests, then all of the traffic. It contacts nothing but the judge. */
import type { Judge } from "../decide/judge/judge.ts";
import { runTest, type TestResult } from "../decide/tests.ts";
import { UserError } from "../errors.ts";
import type { Policy } from "../policy/policy.ts";
import type { Traffic } from "../traffic/traffic.ts";
import { ReplayedRules } from "./answer.ts";
import { answersInOrder } from "./in_order.ts";
import { loggedLimit, ReplayedLimits, sameLimits } from "./limits.ts";
import { PastPolicies } from "./policies.ts";
import { compared, onItsWay } from "./replay.ts";
import { inSlice, type Result, type Slice } from "./result.ts";
import { type Grouping, Tally, type Totals } from "./tally.ts";
import { Verdicts } from "./verdicts.ts";
import { narrowingsOf, unkeptSecret, type Widening, wideningsOf } from "./widenings.ts";

export interface EvalOptions {
  draft: Policy;
  base?: Policy;
  traffic: Pick<Traffic, "pages" | "count" | "sql">;
  /** Whose policy in force the draft is compared with, where there is no base. By default, the traffic's agent. */
  agent?: string;
  judge?: Judge;
  rejudge?: boolean;
  slice?: Slice;
  groupBy?: Grouping;
  signal?: AbortSignal;
  /** Gets the results in the slice, in order. The replay waits for it. */
  onResults?(results: Result[]): Promise<void> | void;
  onProgress?(done: number, total: number): Promise<void> | void;
}

export interface TestOutcome {
  name?: string;
  request: string;
  expect: string;
  result: TestResult["result"];
  decision: string;
  reason: string;
}

export interface Summary extends Totals {
  judge_calls: number;
  prompt_tokens: number;
  completion_tokens: number;
  /** The file of the base, or of the policy in force. Null where neither is known, and so no widening can be. */
  compared_with: string | null;
  widened: Widening[];
  narrowed: Widening[];
  tests: TestOutcome[];
  unmatched_rules: string[];
}

export async function runEval(options: EvalOptions): Promise<Summary> {
  const { draft, base, traffic, judge, rejudge, slice = {}, signal } = options;
  const total = await traffic.count();
  const tests = await testsOf(draft, judge, signal);
  if (total === 0 && tests.every(({ result }) => result === "skipped")) {
    throw new UserError(
      `Nothing to check: there is no traffic to replay, and ${draft.file} has no tests that can run.`,
    );
  }
  const [draftRules, baseRules] = [draft, base].map((policy) => new ReplayedRules(policy?.rules.all ?? []));
  const verdicts = judge && new Verdicts(judge);
  const comparison = {
    draft: { ...draft, rules: draftRules },
    base: base && { ...base, rules: baseRules },
    verdicts,
    rejudge,
  };
  const policies = new PastPolicies(traffic.sql, base ? [draft, base] : [draft]);
  const [draftLimits, baseLimits] = [new ReplayedLimits(draft), base && new ReplayedLimits(base)];
  const tally = new Tally(options.groupBy);
  const secrets = new Set<string>();
  let [done, agent] = [0, options.agent];
  for await (const batch of answersInOrder(traffic, policies, comparison, signal)) {
    const chosen = [];
    for (const { past, before, now } of batch) {
      const { record } = past;
      const reference = baseLimits?.apply(onItsWay(before, past, base!), past) ?? loggedLimit(before, record);
      const answer = draftLimits.apply(onItsWay(now, past, draft), past);
      // An answer that is open, and the same for both, stays so under the same limits.
      const open = now === before && !now.decision && sameLimits(base!, draft);
      const result = open ? compared(record, before, now) : compared(record, reference, answer);
      agent ??= record.agent;
      for (const name of record.notes?.secrets ?? []) secrets.add(name);
      if (!inSlice(result, slice)) continue;
      tally.add(result, record);
      chosen.push(result);
    }
    if (chosen.length > 0) await options.onResults?.(chosen);
    done += batch.length;
    await options.onProgress?.(done, Math.max(done, total));
  }
  const inForce = base ?? await policies.inForce(agent ?? draft.agent);
  // Without the policy in force, the records still name some of its secrets.
  const unkept = [...secrets].filter((name) => !draft.secrets.some((secret) => secret.name === name));
  return {
    ...tally.totals(),
    ...verdicts?.usage ?? { judge_calls: 0, prompt_tokens: 0, completion_tokens: 0 },
    compared_with: inForce?.file ?? null,
    widened: inForce
      ? wideningsOf(inForce, draft)
      : unkept.map((name) => ({ kind: "secrets", text: unkeptSecret(name) })),
    narrowed: inForce ? narrowingsOf(inForce, draft) : [],
    tests,
    unmatched_rules: total === 0 ? [] : [...draftRules.unmatched].map(({ action, name }) => `${action} ${name}`),
  };
}

async function testsOf(draft: Policy, judge?: Judge, signal?: AbortSignal): Promise<TestOutcome[]> {
  const outcomes = [];
  for (const test of draft.tests) {
    signal?.throwIfAborted();
    const { result, decision: { decision, reason } } = await runTest(test, draft, judge);
    outcomes.push({
      name: test.name,
      request: `${test.method} ${test.url}`,
      expect: test.expect,
      result,
      decision,
      reason,
    });
  }
  return outcomes;
}
