/** One eval: the draft's tests, then all of the traffic. It contacts nothing but the judge. */
import type { Judge } from "../decide/judge/judge.ts";
import { runTest, type TestResult } from "../decide/tests.ts";
import { UserError } from "../errors.ts";
import type { Policy } from "../policy/policy.ts";
import { counted, number } from "../text.ts";
import type { Traffic } from "../traffic/traffic.ts";
import { resultsInOrder } from "./in_order.ts";
import { PastPolicies } from "./policies.ts";
import { Replayer } from "./replayer.ts";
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
  const verdicts = judge && new Verdicts(judge);
  const comparison = { draft: new Replayer(draft), base: base && new Replayer(base), verdicts, rejudge };
  const policies = new PastPolicies(traffic.sql, base ? [draft, base] : [draft]);
  const tally = new Tally(options.groupBy);
  const secrets = new Set<string>();
  let [done, agent] = [0, options.agent];
  for await (const batch of resultsInOrder(traffic, policies, comparison, signal)) {
    for (const { record } of batch) {
      agent ??= record.agent;
      for (const name of record.notes?.secrets ?? []) secrets.add(name);
    }
    const chosen = batch.filter(({ result }) => inSlice(result, slice));
    for (const { result, record } of chosen) tally.add(result, record);
    if (chosen.length > 0) await options.onResults?.(chosen.map(({ result }) => result));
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
    unmatched_rules: total === 0 ? [] : unmatchedIn(comparison.draft.policy),
  };
}

/** A preset's rules cannot be removed one by one, so a preset is named once. */
function unmatchedIn({ rules, presets }: Replayer["policy"]): string[] {
  const own = [...rules.unmatched].filter(({ source }) => !presets.includes(source!));
  const ofPresets = presets.flatMap((preset) => {
    const all = rules.all.filter(({ source }) => source === preset);
    const unmatched = all.filter((rule) => rules.unmatched.has(rule)).length;
    return unmatched > 0 ? [`use ${preset}: ${number(unmatched)} of its ${counted(all.length, "rule")}`] : [];
  });
  return [...new Set(own.map(({ action, name }) => `${action} ${name}`)), ...ofPresets];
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
