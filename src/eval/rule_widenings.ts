/** What a draft's rules permit that its base's do not. */
import { LEAK_MODES, type Limit } from "../policy/decision.ts";
import { hostKeys } from "../policy/pattern.ts";
import type { Policy } from "../policy/policy.ts";
import type { Rule } from "../policy/rules.ts";
import { ruleKey } from "./alike.ts";
import { covers } from "./covers.ts";

const twins = new WeakMap<Policy, Map<string, Rule[]>>();

/** Whether a rule of the policy covers this one and passes the test. Nearly every rule has its twin there. */
function isCovered(rule: Rule, policy: Policy, passes: (other: Rule) => unknown = () => true): boolean {
  const byKey = twins.getOrInsertComputed(policy, ({ rules }) => Map.groupBy(rules.all, ruleKey));
  return byKey.get(ruleKey(rule))?.some(passes) ||
    policy.rules.onHost(rule.pattern.host).some((other) =>
      (other.action === "allow") === (rule.action === "allow") && passes(other) && covers(other, rule)
    );
}

const rulesOf = ({ rules }: Policy, action: Rule["action"]): Rule[] =>
  rules.all.filter((rule) => rule.action === action);

export function* liftedRestrictions(action: "deny" | "ask", base: Policy, draft: Policy): Iterable<string> {
  for (const rule of rulesOf(base, action)) {
    if (!isCovered(rule, draft)) yield `removed or narrowed: ${rule.name}`;
    else if (action === "ask") continue;
    else if (!isCovered(rule, draft, (other) => other.action === "deny")) yield `now only asks: ${rule.name}`;
    else if (!rule.quiet && !isCovered(rule, draft, (other) => other.action === "deny" && !other.quiet)) {
      yield `now quiet: ${rule.name}`;
    }
  }
}

/** A base that observes lets all of these through already. */
export function newAllows(base: Policy, draft: Policy): string[] {
  const added = base.mode === "observe" ? [] : rulesOf(draft, "allow").filter((rule) => !isCovered(rule, base));
  return added.map(({ name }) => `new or wider: ${name}`);
}

const looseness = ({ leaks = "deny" }: Rule): number => LEAK_MODES.indexOf(leaks);

export function* looserLeaks(base: Policy, draft: Policy): Iterable<string> {
  const loose = draft.rules.all.filter((rule) => looseness(rule) > 0);
  // The narrowest rule that names a mode wins, so any change to one that loosens may let more out.
  for (const rule of loose) {
    if (!isCovered(rule, base, (old) => looseness(old) >= looseness(rule) && covers(rule, old))) {
      yield `${rule.leaks} for ${rule.name}`;
    }
  }
  for (const rule of base.rules.all.filter(({ leaks }) => leaks)) {
    if (isCovered(rule, draft, (other) => other.leaks && covers(rule, other))) continue;
    if (loose.some((other) => looseness(other) > looseness(rule) && sharesHost(rule, other))) {
      yield `no longer ${rule.leaks} for ${rule.name}`;
    }
  }
}

function sharesHost({ pattern: a }: Rule, { pattern: b }: Rule): boolean {
  return hostKeys(a.host).includes(b.host) || hostKeys(b.host).includes(a.host);
}

/** Whether no window of the earlier limit can hold more requests under the later one. */
export function keepsLimit(earlier: Limit, later?: Limit): boolean {
  return later !== undefined && Math.ceil(earlier.windowMs / later.windowMs) * later.limit <= earlier.limit;
}

/** The limits of `from` that `to` lacks, or sets higher. */
export function liftedLimits(from: Policy, to: Policy): Limit[] {
  const ofRules = from.rules.all.filter((rule) =>
    rule.limit && !keepsLimit(rule.limit, to.limit) &&
    !isCovered(rule, to, (other) => other.action === "deny" || keepsLimit(rule.limit!, other.limit))
  );
  return [
    ...from.limit && !keepsLimit(from.limit, to.limit) ? [from.limit] : [],
    ...ofRules.map(({ limit }) => limit!),
  ];
}
