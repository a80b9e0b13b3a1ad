import { headerValue } from "../http/message.ts";
import type { Judge } from "./judge/judge.ts";
import { listsHost } from "../policy/addresses.ts";
import { type Decision, denial, TRY_AGAIN } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import type { Rule } from "../policy/rules.ts";
import { suggestedRule } from "../policy/suggest.ts";
import { UnreadableBody } from "../request/body.ts";
import { spellAuthority } from "../request/url.ts";
import type { RequestView } from "../request/view.ts";
import { refusedByGuard } from "./guards.ts";
import { refusedForLeak } from "./leaks.ts";

/** A judge, or what stands in for one with a verdict that it already has. */
export type Judging = Pick<Judge, "decide">;

/** The only place where a request is decided. It makes no DNS query and no SQL query, and keeps no counters. */
export async function decide(request: RequestView, policy: Policy, judge?: Judging): Promise<Decision> {
  try {
    const refusal = refusedByGuard(request, policy);
    if (refusal) return refusal;
    const ruled = tunnelled(request, policy) ?? byRules(await policy.rules.match(request));
    if (ruled?.decision === "deny") return ruled;
    if (readsBody(request, policy, ruled, judge)) {
      // The judge asks for the body again, and so meets the same refusal.
      await request.body().catch((error) =>
        error.streams && ruled?.decision !== "ask" ? undefined : Promise.reject(error)
      );
    }
    return refusedForLeak(request.leaks, request.url, policy, ruled?.leaks) ?? ruled ??
      await unmatched(request, policy, judge);
  } catch (error) {
    if (!(error instanceof UnreadableBody)) throw error;
    return unreadable(request, error);
  }
}

export const UNREADABLE = "The request cannot be read in full";

export function unreadable({ method, shown, websocket }: RequestView, error: UnreadableBody): Decision {
  const reason = `${UNREADABLE}: ${error.message}.`;
  if (error.passing) return denial("guard", reason, TRY_AGAIN);
  const rule = suggestedRule(websocket ? "WEBSOCKET" : method, shown.url, {
    leaks: error.unsearchable ? "allow" : undefined,
  });
  return denial("guard", `${reason} This rule would let it through unread: allow: [${rule}]`);
}

/** Whether the body is searched for credentials now. Otherwise that happens as it streams. */
function readsBody({ source, headers }: RequestView, policy: Policy, ruled?: Decision, judge?: Judging): boolean {
  if (ruled?.leaks === "allow") return false;
  // A person approves one body, and a record that is replayed brings its own findings.
  if (ruled?.decision === "ask") return !source.leaks;
  // A compressed body can only be masked as a whole.
  const recoded = ruled?.leaks === "mask" && headerValue(headers, "content-encoding") !== undefined;
  return source.atHand || recoded || (!ruled && policy.mode === "enforce" && Boolean(policy.instructions && judge));
}

/** A CONNECT comes here only to pass unread; any other is intercepted, and its requests come one by one. */
function tunnelled({ method, url }: RequestView, policy: Policy): Decision | undefined {
  if (method !== "CONNECT") return undefined;
  if (!listsHost(policy.passthrough, url.host, url.port)) {
    return denial("guard", "Only a passthrough host gets a tunnel that is not read.");
  }
  const rule = policy.rules.covering(url)?.name;
  if (rule) return denial("rule", `This host cannot pass unread, since a rule covers it: ${rule}`, { rule });
  return byRules([{ action: "allow", name: `passthrough ${spellAuthority(url.host, url.port)}` }]);
}

const RULE_VERBS = { allow: "Allowed", deny: "Denied", ask: "Held for approval" };

/** The first rule decides, and the limits of them all apply. */
function byRules(rules: Pick<Rule, "action" | "name" | "leaks" | "limit">[]): Decision | undefined {
  if (rules.length === 0) return undefined;
  const [{ action, name, leaks }] = rules;
  const limits = rules.some(({ limit }) => limit) ? rules.flatMap(({ limit }) => limit ?? []) : undefined;
  return {
    decision: action,
    decided_by: "rule",
    reason: `${RULE_VERBS[action]} by the rule: ${name}`,
    rule: name,
    leaks,
    limits,
  };
}

export const NO_JUDGE: Decision = denial(
  "fallback",
  "No rule decides this request, and there is no judge. Add an allow rule, or set CRABTRAP_LLM_KEY or --llm-url.",
);

function unmatched(request: RequestView, policy: Policy, judge?: Judging): Decision | Promise<Decision> {
  if (policy.mode === "observe") {
    return {
      decision: "allow",
      decided_by: "observe",
      reason: "No rule decides this request, and the policy only observes.",
    };
  }
  if (!policy.instructions) {
    return denial("fallback", "No rule allows this request, and the policy has no instructions for a judge.");
  }
  return judge?.decide(request, policy) ?? NO_JUDGE;
}
