/** Replays one record against a draft, and compares the answer with the reference. */
import { NO_JUDGE } from "../decide/decide.ts";
import { rehearse } from "../decide/rehearse.ts";
import type { Decision } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import type { RequestView } from "../request/view.ts";
import { NotRecorded } from "../request/notes.ts";
import { recordedRequest, type TrafficRecord } from "../traffic/traffic.ts";
import { recordedAnswer, recordedVerdict, refusedUnseen } from "./recorded.ts";
import type { Result } from "./result.ts";
import type { Verdicts } from "./verdicts.ts";

export interface Comparison {
  draft: Policy;
  base?: Policy;
  verdicts?: Verdicts;
  rejudge?: boolean;
}

/** An answer, or only the reason why there is none. */
type Answer = Partial<Decision> & { reason: string };

const PARTIAL: Answer = { reason: "The decision needs the whole body, and the record holds only its opening." };
const UNJUDGED: Answer = { decided_by: "judge", reason: NO_JUDGE.reason };
const LEFT_TO_JUDGE: Answer = {
  decided_by: "judge",
  reason: "Both policies leave it to the judge, with the same instructions.",
};
const CHANGE_TO = { allow: "newly_allowed", deny: "newly_denied", ask: "newly_asked" } as const;

/** Resolves once any call to the judge has started. The result is a promise only while one is under way. */
export async function replay(
  record: TrafficRecord,
  comparison: Comparison,
): Promise<{ result: Result | Promise<Result> }> {
  const { draft, base, rejudge } = comparison;
  const request = recordedRequest(record);
  const recorded = recordedAnswer(record);
  const routed = await route(record, recorded, request, draft, rejudge);
  const before = base ? await route(record, recorded, request, base, rejudge) : recorded;
  if (routed !== NO_JUDGE && before !== NO_JUDGE) return { result: compared(record, before, routed) };

  if (routed === before && base?.instructions === draft.instructions && !rejudge) {
    const verdict = recordedVerdict(record, draft) ?? LEFT_TO_JUDGE;
    return { result: compared(record, verdict, verdict) };
  }
  const now = routed === NO_JUDGE ? await judged(record, request, draft, comparison) : { answer: routed };
  const then = before === NO_JUDGE && !record.label
    ? await judged(record, request, base!, comparison)
    : { answer: before };
  return { result: Promise.all([then.answer, now.answer]).then((answers) => compared(record, ...answers)) };
}

/** The answer as far as it needs no judge; `NO_JUDGE` where it does. */
async function route(
  record: TrafficRecord,
  recorded: Decision,
  request: RequestView,
  policy: Policy,
  rejudge?: boolean,
): Promise<Answer> {
  const answer = await rehearse(request, policy).catch(partial);
  // A rule lets through what was too much for the judge to read.
  const lifted = recorded.code === "unreadable" && answer.decided_by === "rule";
  if (!lifted && refusedUnseen(record, recorded, request, policy)) return recorded;
  const outage = recorded.code === "no_verdict" && answer === NO_JUDGE;
  if (outage && !rejudge && record.instructions_hash === policy.instructionsHash) return recorded;
  if (record.policy_hash !== policy.hash) return answer;
  // The proxy saw more than the record holds, so under the same policy its answer is the better one.
  const askable = recorded.decided_by === "judge" || (rejudge && recorded.decided_by === "fallback");
  return askable && answer === NO_JUDGE ? answer : recorded;
}

async function judged(
  record: TrafficRecord,
  request: RequestView,
  policy: Policy,
  { verdicts, rejudge }: Comparison,
): Promise<{ answer: Answer | Promise<Answer> }> {
  const reused = !rejudge && recordedVerdict(record, policy, verdicts?.judge.model.name);
  if (reused || !verdicts) return { answer: reused || UNJUDGED };
  try {
    const { verdict } = await verdicts.ask(request, policy);
    return {
      answer: verdict.then((given) => given.decided_by === "judge" ? given : { ...UNJUDGED, reason: given.reason }),
    };
  } catch (error) {
    return { answer: partial(error) };
  }
}

function partial(error: unknown): Answer {
  if (error instanceof NotRecorded) return PARTIAL;
  throw error;
}

function compared({ id, method, url, label }: TrafficRecord, before: Answer, now: Answer): Result {
  const original = label ?? before.decision ?? null;
  const { decision = null, decided_by = null, code = null, reason, rule } = now;
  const same = now === LEFT_TO_JUDGE || (decision !== null && decision === original);
  const change = same ? "same" : decision ? CHANGE_TO[decision] : "error";
  return { id, method, url, original, decision, decided_by, code, reason, rule, label: label ?? undefined, change };
}
