/** All that commands print. Text from agents and models passes through `printable`, so it stays text. */
import process from "node:process";
import type { AuditRecord } from "../audit/record.ts";
import { shortened } from "../text.ts";

/** Controls, and the invisible marks that reorder or break a line. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** JSON escapes only some of the controls; the rest get the same spelling, which keeps their value. */
export function jsonLine(value: unknown): string {
  return printable(JSON.stringify(value));
}

/** Prints results to stdout, and waits until a slow reader has taken them. */
export function print(text: string): Promise<void> {
  return new Promise((resolve) => process.stdout.write(`${text}\n`, () => resolve()));
}

/** Prints progress, notices and errors to stderr. */
export function notice(text: string): void {
  console.error("%s", text.split("\n").map(printable).join("\n"));
}

type Summary = Pick<AuditRecord, "id" | "time" | "agent" | "method" | "url" | "decision" | "decided_by" | "reason">;

/** One decision on one line, for `serve` and `audit` alike. */
export function decisionLine(record: Summary & { status: number | null }): string {
  const { id, time, agent, method, url, decision, decided_by, reason, status } = record;
  const why = decision === "allow" && decided_by !== "judge" ? "" : `  ${shortened(reason, 300)}`;
  return printable(
    `${time.slice(0, 19)}Z  ${decision.padEnd(5)} ${decided_by.padEnd(8)} ${status ?? "---"}  ${agent}  ` +
      `${method} ${shortened(url, 200)}${why}  ${id}`,
  );
}

export function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
