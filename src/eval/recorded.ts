/** What a record can and cannot tell a replay. */
import { refusedByGuard } from "../decide/guards.ts";
import type { Code, Decision } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import type { RequestView } from "../request/view.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";

/** What the scan of a streaming body refuses for. A replay meets these at once, from the record's findings. */
const FOUND: (Code | undefined)[] = ["leak", "foreign_credential"];

/** The policy's own decision, before a person, a limit or a resolved address had the last word. */
export function recordedAnswer(record: TrafficRecord): Decision {
  const scanned = FOUND.includes(record.code) || record.code === "unreadable";
  // A line that gives no decision is a request that was made.
  const { decision = "allow", decided_by = "observe", code = "no_rule", reason = "" } = scanned
    ? record
    : record.answer ?? record;
  return { decision, decided_by, code, reason, rule: record.rule };
}

/** Whether a guard refused it for what no record shows, such as a wrong SNI or a revoked token. */
export function refusedUnseen(record: TrafficRecord, answer: Decision, request: RequestView, policy: Policy): boolean {
  return answer.decided_by === "guard" && record.policy_hash !== undefined && !FOUND.includes(answer.code) &&
    refusedByGuard(request, { ...policy, private: [] })?.code !== answer.code;
}

/** The judge's verdict, while the instructions and the model are the same. With no model at hand, any model's will do. */
export function recordedVerdict(record: TrafficRecord, policy: Policy, model?: string): Decision | undefined {
  const { decision, decided_by, reason = "" } = record.answer ?? record;
  const holds = decided_by === "judge" && record.instructions_hash === policy.instructionsHash &&
    (model === undefined || record.judge?.model === model);
  return holds && decision ? { decision, decided_by, code: "judge", reason } : undefined;
}
