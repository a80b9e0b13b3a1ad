/** One audit row. It is written in two halves: the opening before the request is sent, and the outcome after. */
import type { Header } from "../http/message.ts";
import type { Action, Code, Decider, Decision, JudgeUsage } from "../policy/decision.ts";
import type { Leak } from "../request/leaks.ts";
import type { Notes } from "../request/notes.ts";

/** All text is already redacted. It may still hold NUL, lone surrogates and terminal escapes. */
export interface Opening {
  /** A UUID version 7, so ids are ordered by time. */
  id: string;
  /** In ISO form, with the milliseconds of the id. */
  time: string;
  agent: string;
  job?: string;
  method: string;
  url: string;
  headers: Header[];
  /** The decoded text of the body; absent where there is none. */
  body?: string;
  /** Set where `body` is not the whole body. */
  body_partial?: boolean;
  decision: Action;
  decided_by: Decider;
  code: Code;
  reason: string;
  rule?: string;
  rule_source?: string;
  quiet?: boolean;
  judge?: JudgeUsage;
  /** What `decide` itself said, where a later check or a person had the last word. */
  answer?: Pick<Decision, "decision" | "decided_by" | "code" | "reason">;
  /** The credentials that the leak guard found, logins among them. */
  leaks?: Leak[];
  /** What a replay needs, and the redacted request cannot show. */
  notes?: Notes;
  /** Of a denial that can be appealed: what an approval of it would cover. */
  digest?: string;
  /** What `decide` knew of the job. */
  facts?: object;
  /** What a call to a model API asked its provider to do, where a rule looked. */
  hosted?: string[];
  /** The absolute path of the policy that decided, for `allow`. */
  policy_file?: string;
  policy_hash: string;
  instructions_hash?: string;
}

/** What can change after a request is sent: a streamed body is only seen later, and a later check can still deny. */
export type Amendment = Partial<
  Pick<Opening, "body" | "body_partial" | "decision" | "decided_by" | "code" | "reason" | "answer" | "leaks" | "notes">
>;

/** A record as it stands when the agent gets its response. */
export type Announcement = Opening & Pick<Outcome, "status">;

export interface Outcome extends Amendment {
  /** What the agent was told; null if it hung up first. */
  status: number | null;
  duration_ms: number;
  /** Body bytes from the agent and to it. */
  bytes_sent: number;
  bytes_received: number;
  /** Why the exchange broke off. */
  error?: string;
  usage?: ModelUsage;
}

/** Of the agent's own call to a model. */
export interface ModelUsage {
  model: string;
  /** Cached tokens are among them. */
  input_tokens: number;
  /** Reasoning is among them. */
  output_tokens: number;
  /** The parts of the input that have prices of their own. */
  cache_read_tokens?: number;
  cache_write_tokens?: number;
  /** The part of the cache writes that is kept for an hour. */
  cache_write_1h_tokens?: number;
  /** How many calls these are the sums of, where more than one. A WebSocket carries many. */
  calls?: number;
  /** At list prices, where the model's are known. */
  dollars?: number;
  /** Set where the provider gave no final count, so that some tokens are reckoned from bytes. */
  estimated?: true;
}

/** What `audit --format json` prints. The outcome is missing while a request runs, or after a crash. */
export interface AuditRecord extends Opening, Partial<Omit<Outcome, keyof Opening | "status" | "duration_ms">> {
  status: number | null;
  duration_ms: number | null;
  label: "allow" | "deny" | null;
  /** Its place in the order in which records became final, once it is. */
  cursor?: string;
}

export type FieldName = keyof Opening | keyof Outcome;

export interface RecordField {
  /** A `word` needs no escapes. A `count` is a bigint in the database. */
  kind: "word" | "time" | "text" | "json" | "flag" | "number" | "count";
  /** Where it is written. The fields of `details` share one column; an outcome may replace an `amendable` one. */
  part: "opening" | "details" | "amendable" | "result";
  /** Whether it is among the few that a list shows, and those that statistics count. */
  listed?: true;
  counted?: true;
}

/** The one list of a record's fields. The journal's lines, the loader's columns and every query follow from it. */
export const FIELDS: Record<FieldName, RecordField> = {
  id: { kind: "word", part: "opening", listed: true, counted: true },
  time: { kind: "time", part: "opening", listed: true, counted: true },
  agent: { kind: "text", part: "opening", listed: true, counted: true },
  job: { kind: "text", part: "opening", listed: true, counted: true },
  method: { kind: "text", part: "opening", listed: true, counted: true },
  url: { kind: "text", part: "opening", listed: true, counted: true },
  rule: { kind: "text", part: "opening", listed: true, counted: true },
  rule_source: { kind: "text", part: "opening", listed: true },
  quiet: { kind: "flag", part: "opening", listed: true, counted: true },
  judge: { kind: "json", part: "opening", counted: true },
  headers: { kind: "json", part: "details" },
  policy_hash: { kind: "word", part: "details" },
  instructions_hash: { kind: "word", part: "details" },
  digest: { kind: "word", part: "details" },
  policy_file: { kind: "text", part: "details" },
  hosted: { kind: "json", part: "details" },
  facts: { kind: "json", part: "details" },
  decision: { kind: "word", part: "amendable", listed: true, counted: true },
  decided_by: { kind: "word", part: "amendable", listed: true, counted: true },
  code: { kind: "word", part: "amendable", listed: true, counted: true },
  reason: { kind: "text", part: "amendable", listed: true, counted: true },
  answer: { kind: "json", part: "amendable", counted: true },
  leaks: { kind: "json", part: "amendable" },
  notes: { kind: "json", part: "amendable" },
  body: { kind: "text", part: "amendable" },
  body_partial: { kind: "flag", part: "amendable" },
  status: { kind: "number", part: "result", listed: true, counted: true },
  duration_ms: { kind: "number", part: "result", listed: true, counted: true },
  bytes_sent: { kind: "count", part: "result" },
  bytes_received: { kind: "count", part: "result" },
  error: { kind: "text", part: "result", counted: true },
  usage: { kind: "json", part: "result", counted: true },
};

export function fieldsWhere(chosen: (field: RecordField) => unknown): FieldName[] {
  return (Object.keys(FIELDS) as FieldName[]).filter((name) => chosen(FIELDS[name]));
}

export const LISTED: FieldName[] = fieldsWhere(({ listed }) => listed);
