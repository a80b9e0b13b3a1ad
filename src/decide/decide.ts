import { listsHost } from "../policy/addresses.ts";
import { changeLine } from "../policy/change.ts";
import { type Decision, denial } from "../policy/decision.ts";
import { listingHost } from "../policy/pattern.ts";
import type { Policy } from "../policy/policy.ts";
import { type BodyView, UnreadableBody } from "../request/body.ts";
import { isPush } from "../request/git/push.ts";
import { hostedInBody } from "../request/hosted.ts";
import { bodyOverrides, mayOverrideInBody } from "../request/overrides.ts";
import { readableBody } from "../request/readable.ts";
import { spellAuthority } from "../request/url.ts";
import type { RequestView } from "../request/view.ts";
import { byRules } from "./by_rules.ts";
import { confinedBy, underConfinement } from "./confine.ts";
import { holdPush, refusedForContents, searchContents } from "./contents.ts";
import { refusedAsForeign, takesOnlyOurs } from "./foreign.ts";
import { refusedByGuard, unreadable } from "./guards.ts";
import { holdBody, observesModelCall } from "./hold.ts";
import { refusedForJob } from "./job.ts";
import type { Judge } from "./judge/judge.ts";
import { refusedForLeak } from "./leaks.ts";
import { narrowest } from "./narrowest.ts";
import { nearMiss } from "./near_miss.ts";
import { passesUnsearched, UNSEARCHED_ADVICE } from "./outbound_scanner.ts";

/** A judge, or what stands in for one with a verdict that it already has. */
export type Judging = Pick<Judge, "decide">;

/** The only place where a request is decided. It makes no DNS query and no SQL query, and keeps no counters. */
export async function decide(request: RequestView, policy: Policy, judge?: Judging): Promise<Decision> {
  const decision = await decideOnce(request, policy, judge);
  if (decision.code !== "unreadable" || request.source.findings) return decision;
  const { change } = await narrowest(request, policy, decision, (changed) => decideOnce(request, changed));
  const offer = change
    ? `This would let it through unread: ${changeLine(change)}`
    : request.notes.unsearchable && passesUnsearched(request, policy) && UNSEARCHED_ADVICE;
  return offer ? { ...decision, reason: `${decision.reason} ${offer}` } : decision;
}

async function decideOnce(request: RequestView, policy: Policy, judge?: Judging): Promise<Decision> {
  try {
    const refusal = refusedByGuard(request, policy) ?? refusedForJob(request, policy);
    if (refusal) return refusal;
    const ruled = tunnelled(request, policy) ?? byRules(await policy.rules.match(request));
    if (isPush(request)) await holdPush(request, policy, ruled);
    if (ruled?.decision === "deny") return ruled;
    const confined = policy.confine.length > 0 ? await confinedBy(request, policy) : undefined;
    if (confined?.refusal?.decision === "deny") return confined.refusal;
    const first = confined?.refusal ?? ruled;
    await holdBody(request, policy, first, Boolean(policy.instructions && judge));
    if (notesOverride(request)) return await decideOnce(request, policy, judge);
    if (first?.decision === "ask" && request.held) readableBody(request, request.held);
    const fault = request.held && await searchContents(request);
    if (!request.source.findings) takeNotes(request, policy, ruled);
    const decision = refusedForLeak(request.leaks, request.url, policy, ruled?.leaks) ??
      refusedAsForeign(request, policy) ??
      refusedForContents(request, policy, ruled, fault) ?? ruled ?? await unmatched(request, policy, judge);
    return confined ? underConfinement(decision, confined) : decision;
  } catch (error) {
    if (!(error instanceof UnreadableBody)) throw error;
    return unreadable(request, error);
  }
}

/** Whether the body has an override that was not known. The rules may have been tried before the body was held. */
function notesOverride(request: RequestView): boolean {
  const { notes, held } = request;
  const overrides = held && !notes.overrides && mayOverrideInBody(request) ? bodyOverrides(held) : [];
  if (overrides.length > 0) notes.overrides = overrides;
  return overrides.length > 0;
}

function takeNotes(request: RequestView, policy: Policy, ruled?: Decision): void {
  const { notes, held, url } = request;
  if (ruled?.leaks === "allow" && !held) notes.unsearched = true;
  if (held && observesModelCall(request, policy)) request.hosted ??= hostedOrUnread(held);
  if (takesOnlyOurs(request, policy)) notes.secrets = listingHost(policy.secrets, url.host).map(({ name }) => name);
}

/** No rule has asked, so a body past a limit is no reason to refuse. */
function hostedOrUnread(body: BodyView): string[] | undefined {
  try {
    return hostedInBody(body);
  } catch (error) {
    if (!(error instanceof UnreadableBody)) throw error;
  }
}

/** A CONNECT comes here only to pass unread; any other is intercepted, and its requests come one by one. */
function tunnelled({ method, url }: RequestView, policy: Policy): Decision | undefined {
  if (method !== "CONNECT") return undefined;
  if (!listsHost(policy.passthrough, url.host, url.port)) {
    return denial("malformed", "Only a passthrough host gets a tunnel that is not read.");
  }
  const rule = policy.rules.covering(url)?.name;
  if (rule) return denial("rule", `This host cannot pass unread, since a rule covers it: ${rule}`, { rule });
  return byRules([{ action: "allow", name: `passthrough ${spellAuthority(url.host, url.port)}` }]);
}

export const NO_JUDGE: Decision & { unjudged: true } = {
  ...denial(
    "no_rule",
    "No rule decides this request, and there is no judge. Add an allow rule, or set CRABTRAP_LLM_KEY or --llm-url.",
  ),
  unjudged: true,
};

/** Whether a request was denied only because the policy leaves it to a judge, and there is none. */
export function lacksJudge(decision: object): boolean {
  return "unjudged" in decision;
}

function unmatched(request: RequestView, policy: Policy, judge?: Judging): Decision | Promise<Decision> {
  if (policy.mode === "observe") {
    return {
      decision: "allow",
      decided_by: "observe",
      code: "no_rule",
      reason: "No rule decides this request, and the policy only observes.",
    };
  }
  if (!policy.instructions) {
    const reason = "No rule allows this request, and the policy has no instructions for a judge.";
    return denial("no_rule", `${reason} ${nearMiss(request, policy) ?? ""}`.trim());
  }
  return judge?.decide(request, policy) ?? NO_JUDGE;
}
