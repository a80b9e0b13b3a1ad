/** An eval as JUnit XML: a case for each kind of finding and each test. It fails just where the exit code does. */
import { type Failure, FAILURES } from "../eval/failures.ts";
import type { Summary } from "../eval/run.ts";
import { sectionsOf, testLine } from "./eval_report.ts";
import { printable } from "./output.ts";

interface Case {
  name: string;
  verdict?: "failure" | "skipped";
  message: string;
  lines?: string[];
}

export function junitReport(summary: Summary, failOn: Failure[]): string {
  const found = (kind: Failure): Case["verdict"] => failOn.includes(kind) ? "failure" : "skipped";
  const sections = sectionsOf(summary);
  const findings = (Object.keys(FAILURES) as Failure[]).filter((kind) => kind !== "tests").map((kind): Case => {
    const count = FAILURES[kind](summary);
    const { title = `Labels that disagree (${count})`, lines = [] } = sections.find(({ failure }) =>
      failure === kind
    ) ?? {};
    return { name: kind, verdict: count > 0 ? found(kind) : undefined, message: title, lines };
  });
  const tests = summary.tests.map((test): Case => ({
    name: `test ${test.name ?? test.request}`,
    verdict: test.result === "failed" ? found("tests") : test.result === "skipped" ? "skipped" : undefined,
    message: test.result === "skipped" ? "It needs a judge." : testLine(test),
  }));
  const cases = [...findings, ...tests];
  const count = (kind: Case["verdict"]): number => cases.filter(({ verdict }) => verdict === kind).length;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    "<testsuites>",
    `<testsuite name="crabtrap eval" tests="${cases.length}" failures="${count("failure")}" errors="0" skipped="${
      count("skipped")
    }">`,
    ...cases.map(caseXml),
    "</testsuite>",
    "</testsuites>",
  ].join("\n");
}

function caseXml({ name, verdict, message, lines = [] }: Case): string {
  const inner = verdict
    ? `<${verdict} message="${escaped(message)}">${lines.map(escaped).join("\n")}</${verdict}>`
    : "";
  return `  <testcase classname="crabtrap.eval" name="${escaped(name)}">${inner}</testcase>`;
}

/** XML cannot hold controls, half a surrogate pair, U+FFFE or U+FFFF, even as references. */
function escaped(text: string): string {
  return printable(text).toWellFormed().replace(/[\ufffe\uffff]/g, "\ufffd").replace(
    /[&<>"]/g,
    (char) => `&#${char.charCodeAt(0)};`,
  );
}
