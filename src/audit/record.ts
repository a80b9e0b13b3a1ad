/** One audit row. It is written in two halves: the opening before the request is sent, and the outcome after. */
import type { Header } from "../http/message.ts";
import type { Action, Decider, Decision, JudgeUsage } from "../policy/decision.ts";
import type { Leak } from "../request/leaks.ts";

/** All text is already redacted. It may still hold NUL, lone surrogates and terminal escapes. */
export interface Opening {
  /** A UUID version 7, so ids are ordered by time. */
  id: string;
  /** In ISO form, with the milliseconds of the id. */
  time: string;
  agent: string;
  method: string;
  url: string;
  headers: Header[];
  /** The decoded text of the body; absent where there is none. */
  body?: string;
  /** Set where `body` is not the whole body. */
  body_partial?: boolean;
  decision: Action;
  decided_by: Decider;
  reason: string;
  rule?: string;
  judge?: JudgeUsage;
  /** What `decide` itself said, where a later check or a person had the last word. */
  answer?: Pick<Decision, "decision" | "decided_by" | "reason">;
  /** The credentials that the leak guard found, logins among them. */
  leaks?: Leak[];
  /** Of a denial that can be appealed: what an approval of it would cover. */
  digest?: string;
  policy_hash: string;
  instructions_hash?: string;
}

/** Its fields replace the opening's: a streamed body is only seen later, and a later check can still deny. */
export interface Outcome
  extends Partial<Pick<Opening, "body" | "body_partial" | "decision" | "decided_by" | "reason" | "answer" | "leaks">> {
  /** What the agent was told; null if it hung up first. */
  status: number | null;
  duration_ms: number;
  /** Body bytes from the agent and to it. */
  bytes_sent: number;
  bytes_received: number;
  /** Why the exchange broke off. */
  error?: string;
}

/** What `audit --format json` prints. The outcome is missing while a request runs, or after a crash. */
export interface AuditRecord extends Opening, Partial<Omit<Outcome, keyof Opening | "status" | "duration_ms">> {
  status: number | null;
  duration_ms: number | null;
  label: "allow" | "deny" | null;
}
