/** Proposes the narrowest change to a policy that lets a request through, and proves it by deciding again. */
import { closedJson } from "../json.ts";
import { type Code, type Decision, isAppealable } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { UnreadableBody } from "../request/body.ts";
import { NotRecorded } from "../request/notes.ts";
import { bodyOverrides, mayOverrideInBody } from "../request/overrides.ts";
import type { RequestView } from "../request/view.ts";
import { recordedRequest } from "../traffic/recorded_request.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";
import { narrowest, type Proposal } from "./narrowest.ts";
import { rehearse } from "./rehearse.ts";

export type { Proposal };

/** The denials that deciding again shows, if they still hold. Any other had a cause that no policy's text shows. */
const REPEATABLE: (Code | undefined)[] = [
  "rule",
  "private_address",
  "leak",
  "foreign_credential",
  "unreadable",
  "confined",
  "stopped",
  "budget",
];

export async function proposeForRecord(record: TrafficRecord, policy: Policy): Promise<Proposal> {
  const cut = record.body_partial && !record.notes?.unheld;
  const request = recordedRequest(
    cut ? { ...record, body: closedJson(record.body ?? ""), body_partial: false } : record,
  );
  const proposal = await propose(request, policy, record.decision === "deny" ? record as Decision : undefined);
  if (cut && proposal.needless && record.code === "unreadable") {
    return {
      reason: `No change can be shown to work, since the record holds only the body's opening. ${record.reason}`,
    };
  }
  if (!cut || !proposal.change) return proposal;
  return {
    ...proposal,
    reason: `${proposal.reason} It was tried on the body's opening, which is all that the record holds.`,
  };
}

/** `denial` is what the request got live, where that is known. */
export async function propose(request: RequestView, policy: Policy, denial?: Decision): Promise<Proposal> {
  const trial = (tried: Policy): Promise<Decision> => rehearse(request, tried);
  try {
    const now = await trial(policy);
    if (denial && !REPEATABLE.includes(denial.code) && !isAppealable(denial) && now.code !== "rule") {
      return { reason: `No addition to the policy lets it through. ${denial.reason}` };
    }
    if (now.decision === "allow") return allowedAsItIs(request, denial);
    await readBody(request);
    return await narrowest(request, policy, now, trial);
  } catch (error) {
    if (!(error instanceof NotRecorded)) throw error;
    return { reason: `No change can be shown to work, since ${error.message}.` };
  }
}

function allowedAsItIs({ notes }: RequestView, denial?: Decision): Proposal {
  const unseen = denial && !isAppealable(denial) &&
    (!REPEATABLE.includes(denial.code) || (denial.code === "private_address" && !notes.addresses));
  return unseen
    ? { reason: `The policy's rules allow it already, and no addition would help. ${denial.reason}` }
    : { reason: "The policy allows this request.", needless: true };
}

/** A rule must name the operation in the body, though the denial may not have needed to read it. */
async function readBody(request: RequestView): Promise<void> {
  try {
    const body = await request.body();
    if (mayOverrideInBody(request)) request.notes.overrides ??= bodyOverrides(body);
  } catch (error) {
    if (!(error instanceof UnreadableBody)) throw error;
  }
}
