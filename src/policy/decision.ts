import type { Rate } from "../rate_limit.ts";

export const ACTIONS = ["allow", "deny", "ask"] as const;
export type Action = (typeof ACTIONS)[number];

export const DECIDERS = ["rule", "judge", "guard", "person", "observe", "fallback"] as const;
export type Decider = (typeof DECIDERS)[number];

/** Why a request was decided as it was, with who decides so. Programs read the code, and people the reason. */
const DECIDER_OF = {
  rule: "rule",
  no_rule: "fallback",
  judge: "judge",
  no_verdict: "fallback",
  too_many_denials: "fallback",
  private_address: "guard",
  leak: "guard",
  foreign_credential: "guard",
  malformed: "guard",
  unreadable: "guard",
  limit: "guard",
  budget: "guard",
  confined: "guard",
  stopped: "guard",
  revoked: "guard",
  unavailable: "guard",
  probe: "guard",
  pending: "person",
  approved: "person",
  rejected: "person",
} as const satisfies Record<string, Decider>;

export type Code = keyof typeof DECIDER_OF;
export const CODES = Object.keys(DECIDER_OF) as [Code, ...Code[]];

export const LEAK_MODES = ["deny", "mask", "allow"] as const;
export type LeakMode = (typeof LEAK_MODES)[number];

/** What a call to the judge cost. */
export interface JudgeUsage {
  model: string;
  prompt_tokens: number;
  completion_tokens: number;
  duration_ms: number;
  /** The verdict was reused, so it cost no tokens. */
  cached: boolean;
}

export interface Limit extends Rate {
  /** Such as "60/min for the policy". */
  name: string;
  /** Names its count, which a new number or a rule's new name must not start afresh. */
  key: string;
}

/** What becomes of one request. Its fields are spelled as in a record, which holds them as they are. */
export interface Decision {
  decision: Action;
  decided_by: Decider;
  code: Code;
  reason: string;
  /** The name of the rule that decided. */
  rule?: string;
  /** The file or preset that the rule is from, where that is not the policy's own file. */
  rule_source?: string;
  /** A denial that is logged, but left out of summaries and alerts. */
  quiet?: boolean;
  judge?: JudgeUsage;
  /** What an allow does with a credential, where that is not to deny. */
  leaks?: LeakMode;
  /** Those of the rules that matched. They are counted after `decide`. */
  limits?: Limit[];
  /** By their names, the rules under `after` that it is the first to match, and those that would shut it out. */
  confine?: { reads: string[]; shutOutBy: string[]; shutOut?: boolean };
  /** The status of a denial, where it is not 403. */
  status?: number;
  /** Seconds after which the same request may fare better. */
  retry_after?: number;
}

export function denial(code: Code, reason: string, more?: Partial<Decision>): Decision {
  return { decision: "deny", decided_by: DECIDER_OF[code], code, reason, ...more };
}

/** A denial for what is learnt only once an allowed request is on its way, such as a credential in a streamed body. */
export class Refusal extends Error {
  constructor(readonly decision: Decision) {
    super(decision.reason);
  }
}

/** Marks a denial whose cause is ours and will pass. */
export const TRY_AGAIN: Partial<Decision> = { status: 503, retry_after: 5 };

/** A denial by a rule or a guard, or of a confined job, is what the policy's writer meant, so no agent can ask to have it lifted. */
export function isAppealable({ decision, decided_by, confine }: Decision): boolean {
  return decision === "deny" && !confine?.shutOut && (decided_by === "judge" || decided_by === "fallback");
}

export const isForAPerson = (decision: Decision): boolean => decision.decision === "ask" || isAppealable(decision);
