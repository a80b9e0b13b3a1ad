/** What became of a past request, and what a policy's rules make of it. */
import { asLastDecided } from "../eval/recorded.ts";
import type { Policy } from "../policy/policy.ts";
import type { Rule } from "../policy/rules.ts";
import { UnreadableBody } from "../request/body.ts";
import { NotRecorded } from "../request/notes.ts";
import { recordedRequest } from "../traffic/recorded_request.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";

/** A guard refuses again whatever the rules say, and a fallback is nobody's opinion of the request. */
export function wasUnwanted(record: TrafficRecord): boolean {
  if (record.label) return record.label === "deny";
  return !wasAllowed(record) && record.decided_by !== "guard" && record.decided_by !== "fallback";
}

/** What a person had to approve is no evidence that it may pass unasked. */
export function wasAllowed(record: TrafficRecord): boolean {
  const { decision = "allow", answer, label } = asLastDecided(record);
  return decision === "allow" && label !== "deny" && answer?.decision !== "ask";
}

/** The rules that decide a past request, or undefined where that takes more of the body than the record has. */
export async function rulesMatching(policy: Policy, record: TrafficRecord): Promise<Rule[] | undefined> {
  try {
    return await policy.rules.match(recordedRequest(record));
  } catch (error) {
    if (!(error instanceof NotRecorded || error instanceof UnreadableBody)) throw error;
  }
}

/** Whether the policy needs no new rule for it. */
export async function isRuled(record: TrafficRecord, policy?: Policy): Promise<boolean> {
  const rules = policy ? await rulesMatching(policy, record) : [];
  return rules ? rules.length > 0 : record.decided_by === "rule";
}

/** Whether a deny or an ask takes it, whatever allow rule is added. */
export async function isKeptOut(record: TrafficRecord, policy?: Policy): Promise<boolean> {
  const [rule] = (policy && await rulesMatching(policy, record)) ?? [];
  return rule !== undefined && rule.action !== "allow";
}

/** What the base's tests keep out, as requests that were labelled deny. */
export function testedDenials(base?: Policy): TrafficRecord[] {
  return (base?.tests ?? []).filter(({ expect, after }) => expect !== "allow" && after.length === 0)
    .map(({ method, url, headers, body }) => ({ method, url, headers, body, label: "deny" }));
}
