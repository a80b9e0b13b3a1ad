/** Replays one record against a draft, and against the reference that the draft is compared with. */
import { NO_JUDGE } from "../decide/decide.ts";
import { unreadable } from "../decide/guards.ts";
import { refusedOnItsWay } from "../decide/rehearse.ts";
import type { Policy } from "../policy/policy.ts";
import { UnreadableBody } from "../request/body.ts";
import { recordedRequest, type TrafficRecord } from "../traffic/traffic.ts";
import { alike } from "./alike.ts";
import { type Answer, answerOf, asUnknown, type PastRequest } from "./answer.ts";
import { recordedAnswer, recordedVerdict } from "./recorded.ts";
import type { Result } from "./result.ts";
import type { Verdicts } from "./verdicts.ts";

export interface Comparison {
  draft: Policy;
  base?: Policy;
  verdicts?: Verdicts;
  rejudge?: boolean;
}

/** The answers before limits, which must be counted in the order of the traffic. `before` is the base's, or the logged. */
export interface Answers {
  past: PastRequest;
  before: Answer;
  now: Answer;
}

const UNJUDGED: Answer = { decided_by: "judge", reason: NO_JUDGE.reason };
const LEFT_TO_JUDGE: Answer = {
  decided_by: "judge",
  reason: "Both policies leave it to the judge, with the same instructions.",
};
const TREATED_ALIKE: Answer = { reason: "Both policies have the same rules for it." };

/** Resolves once any call to the judge has started. The answers are a promise only while one is under way. */
export async function replay(
  record: TrafficRecord,
  then: Policy | undefined,
  comparison: Comparison,
): Promise<{ answers: Answers | Promise<Answers> }> {
  const { draft, base, rejudge } = comparison;
  const past = { record, request: recordedRequest(record), recorded: recordedAnswer(record), then };
  const both = (answer: Answer) => ({ answers: { past, before: answer, now: answer } });
  const routed = await answerOf(past, draft, rejudge);
  const before: Answer = base ? await answerOf(past, base, rejudge) : past.recorded;
  if (routed.unknown && before.unknown && !record.label && alike(base!, draft, past.request)) {
    return both(TREATED_ALIKE);
  }
  if (routed !== NO_JUDGE && before !== NO_JUDGE) return { answers: { past, before, now: routed } };

  if (routed === before && base?.instructions === draft.instructions && !rejudge) {
    return both(recordedVerdict(record, draft) ?? LEFT_TO_JUDGE);
  }
  const now = routed === NO_JUDGE ? await judged(past, draft, comparison) : { answer: routed };
  const earlier = before === NO_JUDGE && !record.label ? await judged(past, base!, comparison) : { answer: before };
  return { answers: Promise.all([earlier.answer, now.answer]).then(([before, now]) => ({ past, before, now })) };
}

async function judged(
  { record, request }: PastRequest,
  policy: Policy,
  { verdicts, rejudge }: Comparison,
): Promise<{ answer: Answer | Promise<Answer> }> {
  const reused = !rejudge && recordedVerdict(record, policy, verdicts?.judge.model.name);
  if (reused || !verdicts) return { answer: reused || UNJUDGED };
  const failed = (error: unknown): Answer =>
    error instanceof UnreadableBody ? unreadable(request, error) : asUnknown(error);
  try {
    const { verdict } = await verdicts.ask(request, policy);
    return {
      answer: verdict.then(
        (given) => given.decided_by === "judge" ? given : { ...UNJUDGED, reason: given.reason },
        failed,
      ),
    };
  } catch (error) {
    return { answer: failed(error) };
  }
}

/** A verdict comes before the checks on a request's way, which `rehearse` has made for every other answer. */
export function onItsWay(answer: Answer, { request }: PastRequest, policy: Policy): Answer {
  const allowed = answer.code === "judge" && answer.decision === "allow";
  return (allowed && refusedOnItsWay(request, policy)) || answer;
}

const CHANGE_TO = { allow: "newly_allowed", deny: "newly_denied", ask: "newly_asked" } as const;

export function compared({ id, method, url, label }: TrafficRecord, before: Answer, now: Answer): Result {
  const original = label ?? before.decision ?? null;
  // Whether the draft changes anything is unknown, even if only the base's answer is.
  const unknown = now.unknown ?? (label ? undefined : before.unknown);
  const { decision = null, decided_by = null, code = null, rule } = now;
  const { reason } = unknown && !now.unknown ? before : now;
  const agreed = now === before && (now === LEFT_TO_JUDGE || now === TREATED_ALIKE);
  const same = agreed || (decision !== null && decision === original);
  const change = same ? "same" : decision && !unknown ? CHANGE_TO[decision] : "error";
  return {
    id,
    method,
    url,
    original,
    decision,
    decided_by,
    code,
    reason,
    rule,
    label: label ?? undefined,
    change,
    unknown,
  };
}
