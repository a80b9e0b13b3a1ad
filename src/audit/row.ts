/** A row of `crabtrap.records`: its columns as they are written, sealed and selected, and the way back to a record. */
import { Buffer } from "node:buffer";
import { withCodes } from "./format_1.ts";
import { AMENDABLE, NULL, OPENING_COLUMNS, RESULT_COLUMNS } from "./line.ts";
import { type AuditRecord, type FieldName, FIELDS, fieldsWhere, LISTED, type RecordField } from "./record.ts";

const COUNTED = fieldsWhere(({ counted }) => counted);
const BESIDE_BODY = fieldsWhere(({ part }) => part !== "details").filter((name) => !name.startsWith("body"));
const LABEL = "(select label from crabtrap.labels where labels.id = records.id) as label";
/** A record from before seals has no batch that finished it, and comes before all others. */
const CURSOR = "coalesce(finished, case when duration_ms is not null then 0 end) || '_' || id as cursor";
/** A body, if it may name an operation. */
export const OPERATION_BODY = "case when body like '%jsonrpc%' or body like '%query%' then body end";

const selected = (names: FieldName[], ...more: string[]): string =>
  [...names.map((name) => FIELDS[name].kind === "count" ? `${name}::float8` : name), ...more].join(", ");

/** What to select, for each depth to which records are read. */
export const COLUMNS = {
  counted: selected(COUNTED, `${OPERATION_BODY} as body`),
  summary: selected(LISTED, LABEL, CURSOR),
  searched: selected(LISTED, LABEL, CURSOR, `${OPERATION_BODY} as body`),
  // A replay must not take a body that was left out for an empty one.
  "no body": selected(
    BESIDE_BODY,
    LABEL,
    CURSOR,
    "details",
    "coalesce(nullif(body is not null, false), body_partial) as body_partial",
  ),
  full: selected(BESIDE_BODY, LABEL, CURSOR, "details", "body", "body_partial"),
};

export type Detail = keyof typeof COLUMNS;

/** It has as many fields as were selected. */
export function recordOf(row: Record<string, unknown>): AuditRecord {
  const record: Record<string, unknown> = {};
  for (const [column, value] of Object.entries(row)) {
    const kind = FIELDS[column as FieldName]?.kind;
    if (value === null && kind !== "number") continue;
    if (value instanceof Date) record[column] = value.toISOString();
    else if (typeof value !== "string") record[column] = value;
    else if (column === "details") Object.assign(record, parsed(value) ?? { headers: [] });
    else record[column] = kind === "json" ? parsed(value) : unescaped(value);
  }
  record.label ??= null;
  return withCodes(record as unknown as AuditRecord);
}

/** The columns of a row as the loader writes it, and as a seal covers it. */
export const COPIED: string[] = [...OPENING_COLUMNS, ...RESULT_COLUMNS, "batch", "finished"];
/** The place of the first column that an outcome can set. */
export const FIRST_CHANGED: number = COPIED.indexOf(AMENDABLE[0]);

/** Spells a stored row as the loader did. Text that only looks like a null is spelled otherwise. */
export const ROW_TEXT = `concat_ws(E'\\t', ${
  COPIED.map((name) =>
    name === "time"
      ? `replace(to_char(records.time at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"AD'), '000ZAD', 'Z')`
      : `case when records.${name} is null then E'\\\\N' else coalesce(nullif(records.${name}::text, E'\\\\N'), '?') end`
  )
})`;

const COUNTED_PLACES = COUNTED.map((name) => ({ name, kind: FIELDS[name].kind, at: COPIED.indexOf(name) }));
const BODY_AT = COPIED.indexOf("body");

/** Every counted record is a copy of this one, since objects of one shape are read much faster. */
const BLANK = Object.fromEntries([...COUNTED, "body"].map((name) => [name, undefined]));

/** What a tally needs of a row that is about to be copied in. `column` gives the bytes at a place, held as Latin-1. */
export function countedOf(column: (place: number) => string): AuditRecord {
  const record: Record<string, unknown> = { ...BLANK, status: null, duration_ms: null };
  for (const { name, kind, at } of COUNTED_PLACES) {
    const text = column(at);
    if (text !== NULL) record[name] = valueOf(text, kind);
  }
  const body = column(BODY_AT);
  // Only a body with `jsonrpc` or `query` can name an operation. V8 finds up to six characters much faster than more.
  if (body.includes("jsonrp") || body.includes("query\\")) record.body = valueOf(body, "text");
  return record as unknown as AuditRecord;
}

const NOT_PLAIN = /[\\\x80-\xff]/;
const asUtf8 = (column: string): string => Buffer.from(column, "latin1").toString();

function valueOf(column: string, kind: RecordField["kind"]): unknown {
  if (kind === "number") return Number(column);
  if (kind === "flag") return column === "true";
  if (kind === "json") return parsed(asUtf8(column));
  return kind === "text" && NOT_PLAIN.test(column) ? unescaped(asUtf8(column)) : column;
}

const unescaped = (text: string): string => text.includes("\\") ? parsed(`"${text}"`) as string ?? text : text;

/** A line that the disk damaged can still fit its columns, and must not end a listing. */
function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
