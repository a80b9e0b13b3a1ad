/** One eval: the draft's tests, then all of the traffic. It contacts nothing but the judge. */
import type { Judge } from "../decide/judge/judge.ts";
import { runTest, type TestResult } from "../decide/tests.ts";
import { UserError } from "../errors.ts";
import type { Policy } from "../policy/policy.ts";
import { type Rule, Rules } from "../policy/rules.ts";
import type { RequestView } from "../request/view.ts";
import type { Traffic, TrafficRecord } from "../traffic/traffic.ts";
import { type Comparison, replay } from "./replay.ts";
import { inSlice, type Result, type Slice } from "./result.ts";
import { type Grouping, Tally, type Totals } from "./tally.ts";
import { Verdicts } from "./verdicts.ts";
import { type Widening, wideningsOf } from "./widenings.ts";

/** How far the replay runs ahead of the oldest call to the judge, in records and the characters that they hold. */
const AHEAD = { records: 20_000, characters: 32e6 };

export interface EvalOptions {
  draft: Policy;
  base?: Policy;
  traffic: Pick<Traffic, "pages" | "count">;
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
  widened: Widening[];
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
  const rules = new WatchedRules(draft.rules.all);
  const verdicts = judge && new Verdicts(judge);
  const tally = new Tally(options.groupBy);
  let done = 0;
  for await (const batch of replayed(traffic, { draft: { ...draft, rules }, base, verdicts, rejudge }, signal)) {
    const chosen = batch.filter(({ result }) => inSlice(result, slice));
    for (const { result, record } of chosen) tally.add(result, record);
    if (chosen.length > 0) await options.onResults?.(chosen.map(({ result }) => result));
    done += batch.length;
    await options.onProgress?.(done, Math.max(done, total));
  }
  return {
    ...tally.totals(),
    ...verdicts?.usage ?? { judge_calls: 0, prompt_tokens: 0, completion_tokens: 0 },
    widened: base ? wideningsOf(base, draft) : [],
    tests,
    unmatched_rules: total === 0 ? [] : [...rules.unmatched].map(({ action, name }) => `${action} ${name}`),
  };
}

class WatchedRules extends Rules {
  readonly unmatched: Set<Rule> = new Set(this.all);

  override async match(request: RequestView): Promise<Rule[]> {
    const matched = await super.match(request);
    for (const rule of matched) this.unmatched.delete(rule);
    return matched;
  }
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

interface Replayed<T = Result> {
  record: TrafficRecord;
  result: T;
}

const sizeOf = ({ url, body = "", headers }: TrafficRecord): number =>
  headers.reduce((size, [, value]) => size + value.length, url.length + body.length);

/** Results in the order of the traffic, while later records are already with the judge. */
async function* replayed(
  traffic: EvalOptions["traffic"],
  comparison: Comparison,
  signal?: AbortSignal,
): AsyncIterable<Replayed[]> {
  const queue: Replayed<Result | Promise<Result>>[] = [];
  let characters = 0;
  const takeReady = (): Replayed[] => {
    const waiting = queue.findIndex(({ result }) => result instanceof Promise);
    const ready = queue.splice(0, waiting < 0 ? queue.length : waiting) as Replayed[];
    for (const { record } of ready) characters -= sizeOf(record);
    return ready;
  };
  const takeNext = async (): Promise<Replayed[]> => {
    queue[0].result = await queue[0].result;
    signal?.throwIfAborted();
    return takeReady();
  };
  for await (const page of traffic.pages("full")) {
    let yielded = performance.now();
    for (const record of page) {
      signal?.throwIfAborted();
      const entry = { record, result: (await replay(record, comparison)).result };
      queue.push(entry);
      characters += sizeOf(record);
      if (!(entry.result instanceof Promise)) continue;
      // A failure is thrown where its turn is awaited.
      entry.result.then((result) => entry.result = result, () => {});
      if (performance.now() - yielded < 200) continue;
      yield takeReady();
      yielded = performance.now();
    }
    yield takeReady();
    while (queue.length > AHEAD.records || characters > AHEAD.characters) yield await takeNext();
  }
  while (queue.length > 0) yield await takeNext();
}
