/** What a draft's rules permit that its base's do not. */
import { LEAK_MODES, type Limit } from "../policy/decision.ts";
import { hostKeys } from "../policy/pattern.ts";
import type { Policy } from "../policy/policy.ts";
import { type Rule, ruleKey, Rules } from "../policy/rules.ts";
import { isModelCall } from "../request/model_api.ts";
import { readUrl } from "../request/url.ts";
import { covers } from "./covers.ts";

const twins = new WeakMap<Rules, Map<string, Rule[]>>();

/** Whether a rule of the policy covers this one and passes the test. Nearly every rule has its twin there. */
function isCovered(
  rule: Rule,
  { rules }: Pick<Policy, "rules">,
  passes: (other: Rule) => unknown = () => true,
): boolean {
  const byKey = twins.getOrInsertComputed(rules, ({ all }) => Map.groupBy(all, ruleKey));
  return byKey.get(ruleKey(rule))?.some(passes) ||
    rules.onHost(rule.pattern.host).some((other) =>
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

const LEAK_FATES = { deny: "refused", mask: "masked", allow: "sent" };

const looseness = ({ leaks = "deny" }: Rule): number => LEAK_MODES.indexOf(leaks);

export function* looserLeaks(base: Policy, draft: Policy): Iterable<string> {
  const loose = draft.rules.all.filter((rule) => looseness(rule) > 0);
  // The narrowest rule that names a mode wins, so any change to one that loosens may let more out.
  for (const rule of loose) {
    if (masksAnyway(rule, base)) continue;
    if (!isCovered(rule, base, (old) => looseness(old) >= looseness(rule) && covers(rule, old))) {
      yield `credentials are ${LEAK_FATES[rule.leaks!]} under the rule: ${rule.name}`;
    }
  }
  for (const rule of base.rules.all.filter(({ leaks }) => leaks)) {
    if (isCovered(rule, draft, (other) => other.leaks && covers(rule, other))) continue;
    if (loose.some((other) => looseness(other) > looseness(rule) && sharesHost(rule, other))) {
      yield `credentials are no longer ${LEAK_FATES[rule.leaks!]} under the rule: ${rule.name}`;
    }
  }
}

/** A call to a model API is masked unless a rule says otherwise. */
function masksAnyway({ leaks, pattern: { scheme, host, segments = [] } }: Rule, base: Policy): boolean {
  const path = segments.map((segment) => segment.is === "literal" ? segment.text : "*").join("/");
  return leaks === "mask" && segments.at(-1)?.is === "literal" && isModelCall(readUrl(`${scheme}://${host}/${path}`)) &&
    !base.rules.onHost(host).some((old) => old.leaks === "deny");
}

function sharesHost({ pattern: a }: Rule, { pattern: b }: Rule): boolean {
  return hostKeys(a.host).includes(b.host) || hostKeys(b.host).includes(a.host);
}

/** Each read that confined a job must still do so, as strictly, and to no more than before. */
export function* looserConfinement(base: Policy, draft: Policy): Iterable<string> {
  for (const { after, only, otherwise } of base.confine) {
    for (const rule of after.all) {
      const kept = draft.confine.filter((entry) => isCovered(rule, { rules: entry.after }));
      const strict = kept.filter((entry) => otherwise === "ask" || entry.otherwise === "deny");
      const opened = strict.map((entry) => entry.only.all.filter((open) => !isCovered(open, { rules: only })));
      if (strict.length === 0) yield `${kept.length > 0 ? "only asks" : "no longer confines"} after ${rule.name}`;
      else if (opened.every((some) => some.length > 0)) {
        yield `after ${rule.name}, also ${opened[0].map(({ name }) => name).join("; ")}`;
      }
    }
  }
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
