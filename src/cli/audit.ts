import type { Settings } from "../app/settings.ts";
import { openAuditReader } from "../audit/reader.ts";
import type { AuditRecord } from "../audit/record.ts";
import { causeOf, UserError } from "../errors.ts";
import { parseFilter } from "../traffic/filter.ts";
import { followRecords, listRecords } from "../traffic/queries.ts";
import { decisionLine, jsonLine, notice, print, printable, ReaderGone } from "./output.ts";

type Options = Settings & { format: "text" | "json" | "csv"; follow?: boolean; bodies: boolean };

const TEXT_LIMIT = 50;
const CSV_COLUMNS = [
  ...["id", "time", "agent", "method", "url", "decision", "decided_by", "reason", "rule", "status", "duration_ms"],
  ...["bytes_sent", "bytes_received", "error", "label", "headers"],
] as (keyof AuditRecord)[];

export default async function audit(options: Options): Promise<void> {
  const { format, follow, bodies } = options;
  const filter = parseFilter({ ...options }, "--");
  const filtered = Object.keys(filter).some((key) => key !== "limit");
  if (format === "text") filter.limit ??= TEXT_LIMIT;
  const detail = format === "text" ? "summary" : bodies ? "full" : "no body";
  const columns = bodies
    ? [...CSV_COLUMNS, "body", "body_partial", "code", "job"] as const
    : [...CSV_COLUMNS, "code", "job"] as const;
  const csvLine = (record: AuditRecord) => columns.map((column) => csvField(record[column])).join();
  const line = { text: decisionLine, json: jsonLine, csv: csvLine }[format];

  await using reader = await openAuditReader(options, notice);
  if (format === "csv") await print(columns.join());
  const { sql, load } = reader;
  let empty = true;
  try {
    for await (const page of follow ? followRecords(sql, filter, detail, load) : listRecords(sql, filter, detail)) {
      if (page.length > 0) await print(page.map((record) => line(record)).join("\n"));
      else if (empty) notice("Waiting for requests.");
      empty = false;
    }
  } catch (error) {
    if (error instanceof UserError || error instanceof ReaderGone) throw error;
    throw new UserError(`Cannot read the audit log: ${causeOf(error)}.`);
  }
  if (empty) notice(filtered ? "No logged request matches." : "No request has been logged yet.");
}

function csvField(value: unknown): string {
  if (typeof value !== "string" && !Array.isArray(value)) return String(value ?? "");
  const text = printable(typeof value === "string" ? value : JSON.stringify(value));
  // A spreadsheet would run text that begins like a formula.
  const inert = /^\s*[=+\-@]/.test(text) ? `'${text}` : text;
  return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
