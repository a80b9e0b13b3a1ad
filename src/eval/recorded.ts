/** What a record can and cannot tell a replay. */
import type { TrafficRecord } from "../traffic/traffic.ts";
import { refusedByGuard } from "../decide/guards.ts";
import { leakDenial } from "../decide/leaks.ts";
import type { Decision } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import type { RequestView } from "../request/view.ts";

/** The policy's own answer, before a person or a check on the wire had the last word. */
export function recordedAnswer(record: TrafficRecord): Decision {
  // A credential that was found in a streaming body is in the record, so a replay finds it at once.
  if (record.answer && !deniedForLeak(record)) {
    return { ...record.answer, reason: record.answer.reason ?? "", rule: record.rule };
  }
  // A line that gives no decision is a request that was made.
  const { decision = "allow", decided_by = "observe", reason = "", rule } = record;
  return { decision, decided_by, reason, rule };
}

/** Whether a guard refused it for what no record shows, such as a wrong SNI or a revoked token. */
export function refusedUnseen(record: TrafficRecord, answer: Decision, request: RequestView, policy: Policy): boolean {
  return answer.decided_by === "guard" && record.policy_hash !== undefined && !deniedForLeak(record) &&
    refusedByGuard(request, { ...policy, private: [] })?.reason !== answer.reason;
}

function deniedForLeak({ leaks, reason }: TrafficRecord): boolean {
  return leaks?.some((leak) => leakDenial(leak).reason === reason) ?? false;
}

/** The judge's verdict, while the instructions and the model are the same. With no model at hand, any model's will do. */
export function recordedVerdict(record: TrafficRecord, policy: Policy, model?: string): Decision | undefined {
  const { decision, decided_by, reason = "" } = record.answer ?? record;
  const holds = decided_by === "judge" && record.instructions_hash === policy.instructionsHash &&
    (model === undefined || record.judge?.model === model);
  return holds && decision ? { decision, decided_by, reason } : undefined;
}
