/** All that commands print. Text from agents and models passes through `printable`, so it stays text. */
import type { AuditRecord } from "../audit/record.ts";
import { causeOf, UserError } from "../errors.ts";
import { within } from "../http/deadline.ts";
import { counted, shortened } from "../text.ts";
import { Outlet } from "./outlet.ts";

const FLUSH_MS = 2000;

/** Controls, and the invisible marks that reorder or break a line. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** JSON escapes only some of the controls; the rest get the same spelling, which keeps their value. */
export function jsonLine(value: unknown): string {
  return printable(JSON.stringify(value));
}

const [stdout, stderr] = [new Outlet(Deno.stdout), new Outlet(Deno.stderr)];

/** A reader such as `head` has left early, which is no failure. */
export class ReaderGone extends Error {}

/** Prints results to stdout, and waits until a slow reader has taken them. */
export async function print(text: string): Promise<void> {
  // On a terminal, a notice stays before what was printed after it.
  await stderr.flushed;
  stdout.write(text);
  await stdout.flushed;
  if (stdout.broken instanceof Deno.errors.BrokenPipe) throw new ReaderGone();
  if (stdout.broken) throw new UserError(`Cannot write the output: ${causeOf(stdout.broken)}.`);
}

/** Prints a line of a running proxy, which waits for no reader. */
export function printOrDrop(line: string): void {
  if (!stdout.offer(line) && stdout.dropped === stdout.reported + 1) {
    notice("Lines that the reader of stdout does not take are dropped. Every request is still in the audit log.");
  }
}

/** Prints progress, notices and errors to stderr. */
export function notice(text: string): void {
  stderr.offer(text.split("\n").map(printable).join("\n"));
}

/** OSC 9 is a desktop notification, in the terminals that have them. Neither it nor the bell moves the cursor. */
export function ring(text: string): void {
  stderr.write(`\x1b]9;${printable(shortened(`crabtrap: ${text.replace(/^crabtrap:? /, "")}`, 300))}\x1b\\`, "\x07");
}

export const droppedLines = (): Record<string, number> => ({ stdout: stdout.dropped, stderr: stderr.dropped });

/** Says how many lines have been dropped since it last did. */
export function reportDropped(): void {
  for (const [name, outlet] of Object.entries({ stdout, stderr })) {
    const dropped = outlet.dropped - outlet.reported;
    if (dropped > 0 && stderr.offer(`Dropped ${counted(dropped, "line")} that the reader of ${name} did not take.`)) {
      outlet.reported += dropped;
    }
  }
}

/** Gives the readers a last moment, before the process exits. */
export async function flushOutput(): Promise<void> {
  reportDropped();
  await within(FLUSH_MS, Promise.all([stdout.flushed, stderr.flushed])).catch(() => {});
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
