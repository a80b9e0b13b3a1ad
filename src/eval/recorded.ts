/** What a record can and cannot tell a replay. */
import { refusedByGuard } from "../decide/guards.ts";
import type { Code, Decision } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { type Rule, ruleKey } from "../policy/rules.ts";
import type { RequestView } from "../request/view.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";

const NOTED: (Code | undefined)[] = ["leak", "foreign_credential", "confined", "budget"];

/** Whether a guard refused it for what the record notes, so that a replay can come to the same refusal. */
function isNoted(code: Code | undefined, { notes }: TrafficRecord): boolean {
  return NOTED.includes(code) || (code === "private_address" && Boolean(notes?.addresses));
}

/** A request that was decided again as its origin was dialled, as if the later policy alone had decided it. */
export function asLastDecided(record: TrafficRecord): TrafficRecord {
  if (!record.notes?.again) return record;
  const { policy_hash, instructions_hash, rule, answer } = record.notes.again;
  return { ...record, policy_hash, instructions_hash, rule, answer: answer as TrafficRecord["answer"] };
}

/** The policy's own decision, before a person or a limit had the last word. */
export function recordedDecision(record: TrafficRecord): Decision {
  const { code: last, answer } = record;
  const onItsWay = answer?.decision === "allow" && (isNoted(last, record) || last === "unreadable" || last === "rule");
  // A line that gives no decision is a request that was made.
  const { decision = "allow", decided_by = "observe", code = "no_rule", reason = "" } = onItsWay
    ? record
    : answer ?? record;
  return { decision, decided_by, code, reason, rule: record.rule };
}

/** Whether a guard refused it for what no record shows, such as a wrong SNI or a revoked token. */
export function refusedUnseen(record: TrafficRecord, decided: Decision, request: RequestView, policy: Policy): boolean {
  return decided.decided_by === "guard" && record.policy_hash !== undefined && !isNoted(decided.code, record) &&
    refusedByGuard(request, { ...policy, private: [] })?.code !== decided.code;
}

/** The judge's verdict, while the instructions and the model are the same. With no model at hand, any model's will do. */
export function recordedVerdict(record: TrafficRecord, policy: Policy, model?: string): Decision | undefined {
  const { decision, decided_by, reason = "" } = record.answer ?? record;
  const holds = decided_by === "judge" && record.instructions_hash === policy.instructionsHash &&
    (model === undefined || record.judge?.model === model);
  return holds && decision ? { decision, decided_by, code: "judge", reason } : undefined;
}

const PRECEDENCE = ["deny", "ask", "allow"];
const UNRULED: (Code | undefined)[] = ["no_rule", "judge", "no_verdict", "too_many_denials"];

/** Whether a rule held for the request, where the record's own policy had that rule and its decision shows it. */
export function recordedHolding(
  rule: Rule,
  record: TrafficRecord,
  request: RequestView,
  then: Policy,
): boolean | undefined {
  const { decision, code } = record.answer ?? record;
  const placed = then.rules.placed(request.url);
  if (!placed.some((its) => ruleKey(its) === ruleKey(rule))) return undefined;
  if (UNRULED.includes(code)) return false;
  if (code !== "rule") return undefined;
  if (PRECEDENCE.indexOf(rule.action) < PRECEDENCE.indexOf(decision!)) return false;
  const named = placed.filter(({ name }) => name === record.rule);
  return (named.length > 0 && named.every((its) => ruleKey(its) === ruleKey(rule))) || undefined;
}
