import type { Decision } from "../policy/decision.ts";
import type { Rule } from "../policy/rules.ts";

type DecidingRule = Pick<Rule, "action" | "name" | "leaks" | "limit" | "source" | "quiet">;

const RULE_VERBS = { allow: "Allowed", deny: "Denied", ask: "Held for approval" };

/** The first rule decides, and the limits of them all apply. */
export function byRules(rules: DecidingRule[]): Decision | undefined {
  if (rules.length === 0) return undefined;
  const [{ action, name, leaks, source, quiet }] = rules;
  const limits = rules.some(({ limit }) => limit) ? rules.flatMap(({ limit }) => limit ?? []) : undefined;
  return {
    decision: action,
    decided_by: "rule",
    code: "rule",
    reason: `${RULE_VERBS[action]} by the rule: ${name}`,
    rule: name,
    rule_source: source,
    quiet,
    leaks,
    limits,
  };
}
