/**
 * The journal's lines, and the way back from a row. A line is tab-separated columns as COPY reads them, so loading
 * parses no JSON. Text is spelled as inside a JSON string: it holds no tab, newline or NUL, and loses nothing.
 */
import { Buffer } from "node:buffer";
import type { AuditRecord, Opening, Outcome } from "./record.ts";

/** A line begins with its kind, then the id. */
export const OPENING = ">";
export const OUTCOME = "<";
export const ID_END = 37;
export const NULL = "\\N";

/** The last columns of an opening and the first of an outcome, whose values replace them unless null. */
export const AMENDABLE = ["decision", "decided_by", "reason", "answer", "leaks", "body", "body_partial"];
export const OPENING_COLUMNS = ["id", "time", "agent", "method", "url", "rule", "judge", "details", ...AMENDABLE];
export const RESULT_COLUMNS = ["status", "duration_ms", "bytes_sent", "bytes_received", "error"];

const NEEDS_ESCAPES = /[^ !#-[\]-~]/;

export function escaped(text: string): string {
  return NEEDS_ESCAPES.test(text) ? JSON.stringify(text).slice(1, -1) : text;
}

const text = (value?: string): string => value === undefined ? NULL : escaped(value);
const json = (value?: object): string => value === undefined ? NULL : JSON.stringify(value);

function amendable({ decision, decided_by, reason, answer, leaks, body, body_partial }: Opening | Outcome): string {
  return `${decision ?? NULL}\t${decided_by ?? NULL}\t${text(reason)}\t${json(answer)}\t${json(leaks)}\t` +
    `${text(body)}\t${body_partial ?? NULL}`;
}

export function openingLine(opening: Opening): string {
  const { id, time, agent, method, url, rule, judge, headers, policy_hash, instructions_hash, digest } = opening;
  return `${OPENING}${id}\t${time}\t${escaped(agent)}\t${escaped(method)}\t${escaped(url)}\t${text(rule)}\t` +
    `${json(judge)}\t${JSON.stringify({ headers, policy_hash, instructions_hash, digest })}\t${amendable(opening)}\n`;
}

export function outcomeLine(id: string, outcome: Outcome): string {
  const { status, duration_ms, bytes_sent, bytes_received, error } = outcome;
  return `${OUTCOME}${id}\t${amendable(outcome)}\t${status ?? NULL}\t${duration_ms}\t${bytes_sent}\t` +
    `${bytes_received}\t${text(error)}\n`;
}

/** The record in a row of `crabtrap.records`, with as many fields as were selected. */
export function recordOf(row: Record<string, unknown>): AuditRecord {
  const record: Record<string, unknown> = {};
  for (const [column, value] of Object.entries(row)) {
    if (column === "status" || column === "duration_ms") record[column] = value;
    else if (value === null) continue;
    else if (value instanceof Date) record[column] = value.toISOString();
    else if (typeof value !== "string") record[column] = value;
    else if (column === "details") Object.assign(record, parsed(value) ?? { headers: [] });
    else if (column === "judge" || column === "answer" || column === "leaks") record[column] = parsed(value);
    else record[column] = unescaped(value);
  }
  record.label ??= null;
  return record as unknown as AuditRecord;
}

const unescaped = (text: string): string => text.includes("\\") ? parsed(`"${text}"`) as string ?? text : text;
const NOT_PLAIN = /[\\\x80-\xff]/;

function fieldText(field: string): string | undefined {
  if (field === NULL) return undefined;
  return NOT_PLAIN.test(field) ? unescaped(Buffer.from(field, "latin1").toString()) : field;
}

const fieldJson = (field: string) => field === NULL ? undefined : parsed(Buffer.from(field, "latin1").toString());

/** What a tally needs of a row that is about to be copied in, whose bytes are held as Latin-1. */
export function countedOf(row: string): AuditRecord {
  const fields = row.split("\t");
  const [id, time, agent, method, url, rule, judge, , decision, decided_by, reason, answer, , body, , status, ms] =
    fields;
  return {
    id,
    time,
    agent: fieldText(agent),
    method: fieldText(method),
    url: fieldText(url),
    rule: fieldText(rule),
    judge: fieldJson(judge),
    decision,
    decided_by,
    reason: decision === "deny" ? fieldText(reason) : undefined,
    answer: fieldJson(answer),
    body: body.includes('jsonrpc\\"') || body.includes('query\\"') ? fieldText(body) : undefined,
    status: status === NULL ? null : Number(status),
    duration_ms: ms === NULL ? null : Number(ms),
    error: fieldText(fields[fields.length - 1]),
  } as AuditRecord;
}

/** A line that the disk damaged can still fit its columns, and must not end a listing. */
function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
