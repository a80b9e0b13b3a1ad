/** Proposes the narrowest change to a policy that lets a request through, and proves it by deciding again. */
import type { PolicyChange, WrittenRule } from "../policy/change.ts";
import type { Decision } from "../policy/decision.ts";
import { globLiteral } from "../policy/pattern.ts";
import type { Policy } from "../policy/policy.ts";
import { Rules } from "../policy/rules.ts";
import { allowRule } from "../policy/schema/rule.ts";
import { operationOf } from "../request/endpoint.ts";
import type { RequestView } from "../request/view.ts";
import { recordedRequest, type TrafficRecord } from "../traffic/traffic.ts";
import { rehearse } from "./rehearse.ts";

export interface Proposal {
  /** Absent where no change is needed, none would work, or none should be made. */
  change?: PolicyChange;
  /** A sentence for a person: what the change lets through, or why there is none. */
  reason: string;
  /** Set where the policy lets the request through as it is. */
  needless?: true;
}

export function proposeForRecord(record: TrafficRecord, policy: Policy): Promise<Proposal> {
  return propose(recordedRequest(record), policy);
}

export async function propose(request: RequestView, policy: Policy, _denial?: Decision): Promise<Proposal> {
  const now = await rehearse(request, policy);
  if (now.decision === "allow") return { reason: "The policy allows this request.", needless: true };
  const { url, method, websocket } = request;
  const rule: WrittenRule = {
    glob: url.origin + globLiteral(url.path),
    methods: [websocket ? "WEBSOCKET" : method],
    when: operationOf(request.held?.text)?.when,
  };
  const parsed = allowRule.safeParse(rule).data;
  const rules = parsed && new Rules([...policy.rules.all, { ...parsed, action: "allow", limit: undefined }]);
  return rules && (await rehearse(request, { ...policy, rules })).decision === "allow"
    ? { change: { allow: [rule] }, reason: "This rule lets the request through." }
    : { reason: now.reason };
}
