/** Replays a policy's limits by the times of the records, which must come in their order. */
import { denial, type Limit } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { ruleKey } from "../policy/rules.ts";
import { RateLimit } from "../rate_limit.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";
import { cannotBeKnown, type PastRequest, type ReplayedDecision } from "./decision.ts";

const summaries = new WeakMap<Policy, string>();

/** The same for two policies that count the same requests against the same limits. */
function limitsSummary(policy: Policy): string {
  return summaries.getOrInsertComputed(policy, ({ limit, rules }) => {
    const ofRules = rules.all.flatMap((rule) => rule.limit ? [ruleKey(rule) + rule.limit.name] : []);
    return [limit?.name, ...ofRules.sort()].filter(Boolean).join("\n");
  });
}

export const hasLimits = (policy: Policy): boolean => limitsSummary(policy) !== "";

export const sameLimits = (a: Policy, b: Policy): boolean => limitsSummary(a) === limitsSummary(b);

/** The logged decision, after the limits of its day. */
export function loggedLimit(
  decided: ReplayedDecision,
  { code, answer: overruled, reason = "" }: TrafficRecord,
): ReplayedDecision {
  return code === "limit" && overruled && decided.decision !== "deny" ? denial("limit", reason) : decided;
}

/** A decision that is open counts as sent, so that no later refusal is missed. */
export function isSent({ decision = "allow" }: ReplayedDecision, { code }: TrafficRecord): boolean {
  return decision === "allow" || (decision === "ask" && code === "approved");
}

export class ReplayedLimits {
  #time = 0;
  #counters = new RateLimit(() => this.#time);
  /** Whether every decision so far was the logged one. */
  #inStep = true;

  constructor(readonly policy: Policy) {}

  apply(decided: ReplayedDecision, past: PastRequest): ReplayedDecision {
    const { record, recorded, then } = past;
    if (!hasLimits(this.policy) && !(then && record.code === "limit")) return decided;
    this.#time = Math.max(this.#time, Date.parse(record.time ?? "") || 0);
    this.#inStep &&= decided.decision === recorded.decision;
    const limits = this.#limitsOf(decided, past);
    // The log knows what a replay cannot: when the proxy started again, and what came before the first record.
    const final = this.#inStep && then && sameLimits(then, this.policy)
      ? loggedLimit(decided, record)
      : this.#overLimit(limits, decided, record) ?? decided;
    if (isSent(final, record)) { for (const key of new Set(limits.map(({ key }) => key))) this.#counters.add(key); }
    return final;
  }

  /** A decision that was taken from the record names its rule, and not the rule's limit. */
  #limitsOf({ decision, limits, rule }: ReplayedDecision, { request }: PastRequest): Limit[] {
    if (decision === "deny") return [];
    const { rules, limit: overall } = this.policy;
    const own = limits ?? rules.placed(request.url).flatMap(({ name, limit }) => name === rule ? limit ?? [] : []);
    return overall ? [...own, overall] : own;
  }

  #overLimit(limits: Limit[], { decision }: ReplayedDecision, { time }: TrafficRecord): ReplayedDecision | undefined {
    const limit = limits.find((limit) => this.#counters.wait(limit.key, limit) > 0);
    if (!limit) return undefined;
    if (!time) return cannotBeKnown(`it may be over the limit of ${limit.name}, and its line has no time`);
    if (!decision) return cannotBeKnown(`if it is allowed, it is over the limit of ${limit.name}`);
    return denial("limit", `The request is over the limit of ${limit.name}.`);
  }
}
