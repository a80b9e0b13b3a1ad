/** One policy's decision on one past request, as far as it needs no judge and no counter. */
import { lacksJudge } from "../decide/decide.ts";
import { rehearse } from "../decide/rehearse.ts";
import { listsHost } from "../policy/addresses.ts";
import type { Decision } from "../policy/decision.ts";
import { DEFAULT_DENIALS, type Policy } from "../policy/policy.ts";
import { type Rule, Rules } from "../policy/rules.ts";
import { NotRecorded } from "../request/notes.ts";
import { type RequestView, writtenRequest } from "../request/view.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";
import { alike } from "./alike.ts";
import { doubtOfGuards, missesFields, rulesOnHiddenParts } from "./doubts.ts";
import { recordedHolding, refusedUnseen } from "./recorded.ts";

/** A decision, or only the reason why there is none. */
export interface ReplayedDecision extends Partial<Decision> {
  reason: string;
  /** The record lacks what it depends on. */
  unknown?: true;
  /** Whatever it is, it is the same under the base and the draft. */
  shared?: true;
}

export const cannotBeKnown = (why: string): ReplayedDecision => ({ reason: `Cannot be known: ${why}.`, unknown: true });

export interface PastRequest {
  record: TrafficRecord;
  request: RequestView;
  recorded: Decision;
  /** The policy that made the record, if it is at hand. */
  then?: Policy;
}

const pasts = new WeakMap<RequestView, PastRequest>();

/** Where a record cannot show whether a rule holds, these go by what that rule did when the record was made. */
export class ReplayedRules extends Rules {
  readonly unmatched: Set<Rule> = new Set(this.all);

  override async match(request: RequestView): Promise<Rule[]> {
    const matched = await super.match(request);
    for (const rule of matched) this.unmatched.delete(rule);
    return matched;
  }

  protected override async satisfies(rule: Rule, request: RequestView): Promise<boolean> {
    const { record, then } = pasts.get(request) ?? {};
    try {
      if (record && missesFields(rule, record)) throw new NotRecorded("a redacted value may hide another parameter");
      return await super.satisfies(rule, request);
    } catch (error) {
      const held = error instanceof NotRecorded && then ? recordedHolding(rule, record!, request, then) : undefined;
      if (held === undefined) throw error;
      return held;
    }
  }
}

/** Whether the record was made under this policy's `judge_denials`. */
export const sameCap = ({ record, then }: PastRequest, { hash, judgeDenials }: Policy): boolean =>
  record.policy_hash === hash || judgeDenials.name === (then?.judgeDenials ?? DEFAULT_DENIALS).name;

/** Guards' refusals that came only because the request went to the judge or to a person. */
const FOR_WANT_OF_A_RULE = ["unreadable", "limit", "unavailable"];

/** It `lacksJudge` where the judge must be asked. */
export async function decisionOn(past: PastRequest, policy: Policy, rejudge?: boolean): Promise<ReplayedDecision> {
  const { record, request, recorded, then } = past;
  const decided = await rehearsed(past, policy);
  const unchanged = (): boolean =>
    record.policy_hash === policy.hash ||
    (then !== undefined && alike(then, policy, request) && request.job.reads?.length === record.facts?.reads?.length);
  if (refusedUnseen(record, recorded, request, policy)) {
    const lifted = FOR_WANT_OF_A_RULE.includes(recorded.code) && !lacksJudge(decided) && decided.decision !== "deny";
    return lifted && !unchanged() ? decided : recorded;
  }
  if (lacksJudge(decided)) {
    const unasked = recorded.code === "no_verdict" || (recorded.code === "too_many_denials" && sameCap(past, policy));
    if (unasked && !rejudge && record.instructions_hash === policy.instructionsHash) return recorded;
    if (recorded.decided_by === "judge" || (rejudge && recorded.decided_by === "fallback")) return decided;
    // The proxy had no judge either, which says nothing of another policy's instructions.
    return unchanged() ? recorded : decided;
  }
  // The proxy saw more than the record holds, so under the same rules its decision is the better one.
  return decided.decision !== recorded.decision && unchanged() ? { ...recorded, confine: decided.confine } : decided;
}

async function rehearsed(past: PastRequest, policy: Policy): Promise<ReplayedDecision> {
  const { record, request, recorded, then } = past;
  const { method, url, source } = request;
  if (method !== "CONNECT" && url.scheme === "https" && listsHost(policy.passthrough, url.host, url.port)) {
    return await rehearse(writtenRequest("CONNECT", url.origin), policy);
  }
  let decided;
  try {
    pasts.set(request, past);
    decided = await rehearse(request, policy);
  } catch (error) {
    return asUnknown(error);
  }
  if (!source.findings) return decided;
  if (
    rulesOnHiddenParts(request, policy).some(({ action }) =>
      action === "deny" || decided.code !== "rule" || decided.decision !== "deny"
    )
  ) {
    return cannotBeKnown("a rule depends on a part of the URL that was redacted");
  }
  const guarded = decided.decision !== "deny" || lacksJudge(decided) || decided.code === "foreign_credential";
  // Nothing was searched of a request that a rule denied, and "newly allowed" says more than a doubt would.
  const lifted = recorded.decision === "deny" && recorded.code === "rule" && !record.label;
  const doubt = guarded && !lifted && doubtOfGuards(record, request, policy, decided, then);
  return doubt ? cannotBeKnown(doubt) : decided;
}

export function asUnknown(error: unknown): ReplayedDecision {
  if (error instanceof NotRecorded) return cannotBeKnown(error.message);
  throw error;
}
