/** An eval's summary for people. Only the lines of a section hold text from agents, models or policies. */
import { type Failure, FAILURES } from "../eval/failures.ts";
import type { Change, Result } from "../eval/result.ts";
import type { Summary, TestOutcome } from "../eval/run.ts";
import type { Counts } from "../eval/tally.ts";
import { number, percent, shortened } from "../text.ts";
import { printable } from "./output.ts";

const SHOWN = 25;

export interface Section {
  title: string;
  lines: string[];
  failure?: Failure;
}

function countsLine({ total, same, newly_allowed, newly_denied, newly_asked, errors }: Counts): string {
  return `${number(total)} replayed: ${number(newly_allowed)} newly allowed, ${number(newly_denied)} newly denied, ` +
    `${number(newly_asked)} newly asked, ${number(errors)} errors, ${number(same)} the same`;
}

function overview(summary: Summary): string[] {
  const { labels, tests, judge_rate, judge_calls, prompt_tokens, completion_tokens } = summary;
  const tested = ["passed", "failed", "skipped"].map((kind) =>
    `${tests.filter(({ result }) => result === kind).length} ${kind}`
  );
  return [
    `${countsLine(summary)}.`,
    `Judge rate: ${percent(judge_rate)}. This run made ${number(judge_calls)} calls, for ${
      number(prompt_tokens + completion_tokens)
    } tokens.`,
    ...summary.compared_with === null
      ? ["The policy in force is not known, so what the draft widens or drops is not either. Name it with --base."]
      : [],
    ...labels.total > 0
      ? [`Labels: agrees with ${labels.agreed} of ${labels.total} (${percent(labels.agreed / labels.total)}).`]
      : [],
    ...tests.length > 0 ? [`Tests: ${tested.join(", ")}.`] : [],
  ];
}

export function sectionsOf(summary: Summary): Section[] {
  const { changes, widened, narrowed, tests, unmatched_rules, groups = [] } = summary;
  const failing = (title: string, failure: Failure, lines: string[]): Section => ({
    title: `${title} (${number(FAILURES[failure](summary))})`,
    failure,
    lines,
  });
  const changed = (kind: Change): string[] =>
    foremost(changes.filter(({ change }) => change === kind), ({ count, endpoint, examples }) => [
      `${number(count)} × ${shortened(endpoint, 200)}`,
      ...examples.flatMap(exampleLines),
    ]);
  return [
    failing("Newly allowed", "allowed", changed("newly_allowed")),
    failing("Widened", "widened", widened.map(({ kind, text }) => `${kind}: ${text}`)),
    failing("Newly denied", "denied", changed("newly_denied")),
    failing("Newly asked", "asked", changed("newly_asked")),
    failing(summary.unknown > 0 ? "Cannot be known, and other errors" : "Errors", "errors", changed("error")),
    failing("Failed tests", "tests", tests.filter(({ result }) => result === "failed").map(testLine)),
    { title: "Narrowed", lines: narrowed.map(({ kind, text }) => `${kind}: ${text}`) },
    { title: "Groups", lines: foremost(groups, (group) => [`${shortened(group.key, 200)}  ${countsLine(group)}`]) },
    { title: "Rules that never matched", lines: foremost(unmatched_rules, (name) => [name]) },
  ].map((section) => ({ ...section, lines: section.lines.map(printable) }));
}

function foremost<T>(items: T[], linesOf: (item: T) => string[]): string[] {
  const rest = items.length > SHOWN ? [`and ${number(items.length - SHOWN)} more, which --format json lists`] : [];
  return [...items.slice(0, SHOWN).flatMap(linesOf), ...rest];
}

function exampleLines({ id, method, url, original, label, reason }: Result): string[] {
  return [
    `    ${method} ${shortened(url, 200)}${id ? `  ${id}` : ""}`,
    `      ${label ? "labelled" : "was"} ${original ?? "undecided"}. ${shortened(reason, 300)}`,
  ];
}

export function testLine({ request, expect, decision, reason }: TestOutcome): string {
  return `${request}: expected ${expect}, got ${decision}. ${reason}`;
}

const filled = (summary: Summary): Section[] => sectionsOf(summary).filter(({ lines }) => lines.length > 0);

export function textReport(summary: Summary): string {
  const sections = filled(summary).map(({ title, lines }) => [title, ...lines].join("\n  "));
  return [...sections, overview(summary).join("\n")].join("\n\n");
}

/** Nothing ends an indented code block but a line without the indent, so no text can leave one. */
export function markdownReport(summary: Summary): string {
  const sections = filled(summary).map(({ title, lines }) => [`### ${title}\n`, ...lines].join("\n    "));
  return ["## crabtrap eval", overview(summary).map((line) => `- ${line}`).join("\n"), ...sections].join("\n\n");
}
