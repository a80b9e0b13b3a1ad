/** What a draft permits and its base does not, read from the two files, so that it takes no traffic to show it. */
import type { Place } from "../policy/addresses.ts";
import { LEAK_MODES } from "../policy/decision.ts";
import { hostKeys } from "../policy/pattern.ts";
import type { Policy } from "../policy/policy.ts";
import type { Rule } from "../policy/rules.ts";
import { covers } from "./covers.ts";

export interface Widening {
  /** The key of the policy that it is about. */
  kind: "mode" | "instructions" | "private" | "passthrough" | "secrets" | "tokens" | "deny" | "ask" | "allow" | "leaks";
  text: string;
}

export function wideningsOf(base: Policy, draft: Policy): Widening[] {
  return [...settings(base, draft), ...secrets(base, draft), ...restrictions(base, draft), ...allows(base, draft)];
}

function* settings(base: Policy, draft: Policy): Iterable<Widening> {
  if (base.mode === "enforce" && draft.mode === "observe") {
    yield { kind: "mode", text: "observe forwards all that no rule decides" };
  }
  if (draft.instructions && draft.instructions !== base.instructions && base.mode === "enforce") {
    yield { kind: "instructions", text: `${base.instructions ? "changed" : "added"}, so the judge may allow more` };
  }
  for (const kind of ["private", "passthrough"] as const) {
    for (const place of draft[kind]) {
      if (!base[kind].some((old) => holdsPlace(old, place))) yield { kind, text: `adds ${place.text}` };
    }
  }
  if (base.tokens.length > 0 && draft.tokens.length === 0) {
    yield { kind: "tokens", text: "removed, so the agent needs no token" };
  }
  for (const token of draft.tokens) if (!base.tokens.includes(token)) yield { kind: "tokens", text: `adds ${token}` };
}

function holdsPlace(outer: Place, inner: Place): boolean {
  const byRange = inner.ranges.length > 0 &&
    inner.ranges.every(([address, bits]) =>
      outer.ranges.some((range) => range[0].kind() === address.kind() && range[1] <= bits && address.match(range))
    );
  return (outer.port ?? inner.port) === inner.port &&
    (byRange || (inner.host !== undefined && hostKeys(inner.host).includes(outer.host!)));
}

function* secrets(base: Policy, draft: Policy): Iterable<Widening> {
  for (const { name, hosts, exclusive } of draft.secrets) {
    const old = base.secrets.find((secret) => secret.name === name);
    const added = hosts.filter((host) => !hostKeys(host).some((key) => old?.hosts.includes(key)));
    if (added.length > 0) yield { kind: "secrets", text: `${name} may be sent to ${added.join(", ")}` };
    if (old?.exclusive && !exclusive) {
      yield { kind: "secrets", text: `the hosts of ${name} take other credentials too` };
    }
  }
  for (const { name } of base.secrets) {
    if (!draft.secrets.some((secret) => secret.name === name)) {
      yield { kind: "secrets", text: `${name} is no longer kept from the agent` };
    }
  }
}

/** Finds the rules that cover a rule, among those of its hosts alone. */
function coverersIn({ rules }: Policy): (rule: Rule) => Rule[] {
  const byHost = Map.groupBy(rules.all, ({ pattern }) => pattern.host);
  return (rule) =>
    hostKeys(rule.pattern.host).flatMap((host) => byHost.get(host) ?? [])
      .filter((other) => (other.action === "allow") === (rule.action === "allow") && covers(other, rule));
}

function* restrictions(base: Policy, draft: Policy): Iterable<Widening> {
  const inDraft = coverersIn(draft);
  for (const rule of base.rules.all) {
    if (rule.action === "allow") continue;
    const kept = inDraft(rule);
    if (kept.length === 0) yield { kind: rule.action, text: `removed or narrowed: ${rule.name}` };
    else if (rule.action === "deny" && kept.every(({ action }) => action === "ask")) {
      yield { kind: "deny", text: `now only asks: ${rule.name}` };
    }
  }
}

const looseness = ({ leaks = "deny" }: Rule): number => LEAK_MODES.indexOf(leaks);

function* allows(base: Policy, draft: Policy): Iterable<Widening> {
  const inBase = coverersIn(base);
  for (const rule of draft.rules.all) {
    if (rule.action !== "allow") continue;
    const old = inBase(rule);
    if (old.length === 0) yield { kind: "allow", text: `new or wider: ${rule.name}` };
    // The narrowest rule that names a mode wins, so any change to one that loosens may let more out.
    if (looseness(rule) > 0 && !old.some((other) => looseness(other) >= looseness(rule) && covers(rule, other))) {
      yield { kind: "leaks", text: `${rule.leaks} for ${rule.name}` };
    }
  }
  const inDraft = coverersIn(draft);
  for (const rule of base.rules.all.filter(({ leaks }) => leaks)) {
    if (inDraft(rule).some((other) => other.leaks && covers(rule, other))) continue;
    const looser = draft.rules.all.find((other) => looseness(other) > looseness(rule) && sharesHost(rule, other));
    if (looser) yield { kind: "leaks", text: `no longer ${rule.leaks} for ${rule.name}` };
  }
}

function sharesHost({ pattern: a }: Rule, { pattern: b }: Rule): boolean {
  return hostKeys(a.host).includes(b.host) || hostKeys(b.host).includes(a.host);
}
