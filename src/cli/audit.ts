import { setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../app/settings.ts";
import { type AuditReader, openAuditReader } from "../audit/reader.ts";
import type { AuditRecord } from "../audit/record.ts";
import type { Detail } from "../audit/row.ts";
import { causeOf, UserError } from "../errors.ts";
import { type Filter, parseFilter } from "../traffic/filter.ts";
import { finishedAfter } from "../traffic/finished.ts";
import { resolved } from "../traffic/matching.ts";
import { followRecords, listRecords } from "../traffic/queries.ts";
import { decisionLine, jsonLine, notice, print, printable, ReaderGone } from "./output.ts";

type Options = Settings & { format: "text" | "json" | "csv"; follow?: boolean; after?: string; bodies: boolean };

const TEXT_LIMIT = 50;
const FOLLOWER_SILENCE_MS = 60_000;
const POLL_MS = 250;
const CSV_COLUMNS = [
  ...["id", "time", "agent", "method", "url", "decision", "decided_by", "reason", "rule", "status", "duration_ms"],
  ...["bytes_sent", "bytes_received", "error", "label", "headers"],
] as (keyof AuditRecord)[];

export default async function audit(options: Options): Promise<void> {
  const { format, follow, after, bodies } = options;
  const filter = parseFilter({ ...options }, "--");
  const filtered = Object.keys(filter).some((key) => key !== "limit");
  if (format === "text" && after === undefined) filter.limit ??= TEXT_LIMIT;
  const detail = format === "text" ? "summary" : bodies ? "full" : "no body";
  const columns = bodies
    ? [...CSV_COLUMNS, "body", "body_partial", "code", "job", "cursor"] as const
    : [...CSV_COLUMNS, "code", "job", "cursor"] as const;
  const csvLine = (record: AuditRecord) => columns.map((column) => csvField(record[column])).join();
  const line = { text: decisionLine, json: jsonLine, csv: csvLine }[format];

  await using reader = await openAuditReader(options, notice, follow ? FOLLOWER_SILENCE_MS : undefined);
  if (format === "csv") await print(columns.join());
  const { sql, load } = reader;
  const pages = after !== undefined
    ? pagesAfter(reader, after, filter, detail, follow)
    : follow
    ? followRecords(sql, filter, detail, load)
    : listRecords(sql, filter, detail);
  let empty = true;
  try {
    for await (const page of pages) {
      if (page.length > 0) await print(page.map((record) => line(record)).join("\n"));
      else if (empty) notice("Waiting for requests.");
      empty = false;
    }
  } catch (error) {
    if (error instanceof UserError || error instanceof ReaderGone) throw error;
    throw new UserError(`Cannot read the audit log: ${causeOf(error)}.`);
  }
  if (empty) {
    notice(
      after !== undefined
        ? "Nothing has come after that cursor."
        : filtered
        ? "No logged request matches."
        : "No request has been logged yet.",
    );
  }
}

/** A limit takes the first so many. A follower waits out an outage, and yields an empty page whenever it has caught up. */
async function* pagesAfter(
  { sql, load }: AuditReader,
  cursor: string,
  filter: Filter,
  detail: Detail,
  follow?: boolean,
): AsyncGenerator<AuditRecord[]> {
  const chosen = await resolved(sql, filter);
  let [left, failing] = [filter.limit ?? Infinity, false];
  while (true) {
    try {
      await load();
      for await (const page of finishedAfter(sql, cursor, chosen, detail)) {
        if (page.records.length > 0) yield page.records.slice(0, left);
        if ((left -= page.records.length) <= 0) return;
        cursor = page.cursor;
      }
      failing = false;
    } catch (error) {
      if (!follow || error instanceof UserError) throw error;
      if (!failing) notice(`Waiting for the database: ${causeOf(error)}.`);
      failing = true;
    }
    if (!follow) return;
    yield [];
    await sleep(POLL_MS);
  }
}

function csvField(value: unknown): string {
  if (typeof value !== "string" && !Array.isArray(value)) return String(value ?? "");
  const text = printable(typeof value === "string" ? value : JSON.stringify(value));
  // A spreadsheet would run text that begins like a formula.
  const inert = /^\s*[=+\-@]/.test(text) ? `'${text}` : text;
  return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
