import type { Rate } from "../rate_limit.ts";

export const ACTIONS = ["allow", "deny", "ask"] as const;
export type Action = (typeof ACTIONS)[number];

export const DECIDERS = ["rule", "judge", "guard", "person", "observe", "fallback"] as const;
export type Decider = (typeof DECIDERS)[number];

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
}

/** The answer to one request. Its fields are spelled as in a record, which holds them as they are. */
export interface Decision {
  decision: Action;
  decided_by: Decider;
  reason: string;
  /** The name of the rule that decided. */
  rule?: string;
  judge?: JudgeUsage;
  /** What an allow does with a credential, where that is not to deny. */
  leaks?: LeakMode;
  /** Those of the rules that matched. They are counted after `decide`. */
  limits?: Limit[];
  /** The status of a denial, where it is not 403. */
  status?: number;
  /** Seconds after which the same request may fare better. */
  retry_after?: number;
}

export function denial(decided_by: Decider, reason: string, more?: Partial<Decision>): Decision {
  return { decision: "deny", decided_by, reason, ...more };
}

/** Marks a denial whose cause is ours and will pass. */
export const TRY_AGAIN: Partial<Decision> = { status: 503, retry_after: 5 };

/** A denial by a rule or a guard is what the policy's writer meant, so no agent can ask to have it lifted. */
export function isAppealable({ decision, decided_by }: Decision): boolean {
  return decision === "deny" && (decided_by === "judge" || decided_by === "fallback");
}
