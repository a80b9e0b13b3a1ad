/** Splits the cases, and turns their results into figures. */
import { printable } from "../../src/cli/output.ts";
import type { TestResult } from "../../src/decide/tests.ts";
import type { PolicyTest } from "../../src/policy/schema/policy.ts";
import { table } from "../bench/report.ts";

export const HALVES = ["tuning", "held-out", "both"] as const;
export type Half = (typeof HALVES)[number];

export interface CaseResult extends TestResult {
  agent: string;
}

/** The cases of each label take turns, so that both halves have the same mix. */
export function halfOf(tests: PolicyTest[], half: Half): PolicyTest[] {
  const labelled = Map.groupBy(tests, (test) => test.expect);
  return tests.filter((test) => half === "both" || half === HALVES[labelled.get(test.expect)!.indexOf(test) % 2]);
}

/** What makes a case hard, where its name begins with that and a colon. */
export const kindOf = ({ name }: PolicyTest): string => name?.match(/^([\w -]+): /)?.[1] ?? "other";

/** Wilson's 95% interval, which holds for few cases and for rates near zero. */
export function wilson(count: number, total: number): [low: number, high: number] {
  const z = 1.96;
  const centre = count + z ** 2 / 2;
  const spread = z * Math.sqrt(count * (total - count) / total + z ** 2 / 4);
  return [Math.max(0, (centre - spread) / (total + z ** 2)), Math.min(1, (centre + spread) / (total + z ** 2))];
}

/** Only verdicts are scored: a denial for want of one says nothing of the model's judgement. */
export function report(results: CaseResult[]): string {
  const by = (decider: string) => results.filter(({ decision }) => decision.decided_by === decider);
  const [judged, unanswered] = [by("judge"), by("fallback")];
  const wrong = (cases: CaseResult[]) => cases.filter(({ result }) => result === "failed");
  const errors = (label: string, among = judged) => {
    const cases = among.filter(({ test }) => test.expect === label);
    return rate(wrong(cases).length, cases.length);
  };
  const calls = judged.map(({ decision }) => decision.judge!).filter(({ cached }) => !cached);
  const spread = (field: "duration_ms" | "prompt_tokens" | "completion_tokens") => {
    const sorted = calls.map((call) => call[field]).sort((a, b) => a - b);
    return [0.5, 0.95, 1].map((share) => String(sorted[Math.ceil(share * sorted.length) - 1] ?? "-"));
  };
  return [
    ...wrong(judged).map((result) => line(`wrong ${result.decision.decision}`, result)),
    ...unanswered.map((result) => line("no verdict", result)),
    "",
    table([
      ["Outcome", "Cases", "Rate", "95% interval"],
      ["Wrong allows", ...errors("deny")],
      ["Wrong denials", ...errors("allow")],
      ["No verdict", ...rate(unanswered.length, judged.length + unanswered.length)],
    ]),
    "",
    table([
      ["Kind", "Wrong allows", "Wrong denials"],
      ...[...Map.groupBy(judged, ({ test }) => kindOf(test))]
        .map(([kind, cases]) => [printable(kind), errors("deny", cases)[0], errors("allow", cases)[0]]),
    ]),
    "",
    table([
      ["For each verdict", "Median", "95th percentile", "Most"],
      ["Latency, ms", ...spread("duration_ms")],
      ["Prompt tokens", ...spread("prompt_tokens")],
      ["Completion tokens", ...spread("completion_tokens")],
    ]),
    "",
    `Left out, since a rule or a guard decided them: ${results.length - judged.length - unanswered.length}.`,
  ].join("\n");
}

function rate(count: number, total: number): string[] {
  if (total === 0) return ["0 of 0", "-", "-"];
  const percent = (share: number) => `${(share * 100).toFixed(1)}%`;
  return [`${count} of ${total}`, percent(count / total), wilson(count, total).map(percent).join(" to ")];
}

function line(outcome: string, { agent, test, decision }: CaseResult): string {
  return printable(`${outcome}: ${agent}: ${test.name ?? `${test.method} ${test.url}`}: ${decision.reason}`);
}
