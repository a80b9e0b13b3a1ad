/** Replays one record against a draft, and against the reference that the draft is compared with. */
import { lacksJudge, NO_JUDGE } from "../decide/decide.ts";
import { unreadable } from "../decide/guards.ts";
import { rehearse } from "../decide/rehearse.ts";
import type { Decision } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { UnreadableBody } from "../request/body.ts";
import { endpointOf } from "../request/endpoint.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";
import { alike } from "./alike.ts";
import { asUnknown, decisionOn, type PastRequest, type ReplayedDecision } from "./decision.ts";
import { loggedLimit, sameLimits } from "./limits.ts";
import { recordedVerdict } from "./recorded.ts";
import type { Replayer } from "./replayer.ts";
import type { Result } from "./result.ts";
import type { Verdicts } from "./verdicts.ts";

export interface Comparison {
  draft: Replayer;
  base?: Replayer;
  verdicts?: Verdicts;
  rejudge?: boolean;
}

/** One policy's side of a replay. The decision is a promise only while a call to the judge is under way. */
interface Side {
  past: PastRequest;
  decided: ReplayedDecision | Promise<ReplayedDecision>;
}

/** `before` is the base's side, or else the log's. */
export interface Replay {
  before: Side;
  now: Side;
  /** The request may confine its job, so the next must wait for its end. */
  confines: boolean;
}

const UNJUDGED: ReplayedDecision = { decided_by: "judge", reason: NO_JUDGE.reason };
const LEFT_TO_JUDGE: ReplayedDecision = {
  decided_by: "judge",
  reason: "Both policies leave it to the judge, with the same instructions.",
  shared: true,
};
const TREATED_ALIKE: ReplayedDecision = { reason: "Both policies have the same rules for it.", shared: true };
const SUPPOSED_ALLOW: Decision = {
  decision: "allow",
  decided_by: "judge",
  code: "judge",
  reason: "If the judge allows it.",
};

/** Resolves once any call to the judge has started. */
export async function beginReplay(
  record: TrafficRecord,
  then: Policy | undefined,
  comparison: Comparison,
): Promise<Replay> {
  const { rejudge } = comparison;
  const [draft, base] = [comparison.draft.policy, comparison.base?.policy];
  const past = comparison.draft.begin(record, then);
  const earlier = comparison.base?.begin(record, then) ?? past;
  const now = await decisionOn(past, draft, rejudge);
  const before: ReplayedDecision = base ? await decisionOn(earlier, base, rejudge) : past.recorded;
  const replay = (was: Side["decided"], is: Side["decided"]): Replay => ({
    before: { past: earlier, decided: was },
    now: { past, decided: is },
    confines: Boolean(now.confine?.reads.length || before.confine?.reads.length),
  });

  if (now.unknown && before.unknown && !record.label && alike(base!, draft, past.request)) {
    return replay(TREATED_ALIKE, TREATED_ALIKE);
  }
  if (lacksJudge(now) && lacksJudge(before) && base!.instructions === draft.instructions && !rejudge) {
    const verdict = recordedVerdict(record, draft);
    const [was, is] = [
      await under(verdict ?? SUPPOSED_ALLOW, earlier, base!),
      await under(verdict ?? SUPPOSED_ALLOW, past, draft),
    ];
    if (verdict || was.decision !== is.decision) return replay(was, is);
    return replay({ ...LEFT_TO_JUDGE, confine: was.confine }, { ...LEFT_TO_JUDGE, confine: is.confine });
  }
  const is = lacksJudge(now) ? await judged(past, draft, comparison) : { decided: now };
  const was = lacksJudge(before) && !record.label ? await judged(earlier, base!, comparison) : { decided: before };
  return replay(was.decided, is.decided);
}

/** Confinement, and the checks on a request's way, still follow a verdict. */
function under(verdict: Decision, { request }: PastRequest, policy: Policy): Promise<ReplayedDecision> {
  return rehearse(request, policy, { decide: () => Promise.resolve(verdict) });
}

async function judged(
  past: PastRequest,
  policy: Policy,
  { verdicts, rejudge }: Comparison,
): Promise<Pick<Side, "decided">> {
  const { record, request } = past;
  const reused = !rejudge && recordedVerdict(record, policy, verdicts?.judge.model.name);
  if (reused) return { decided: await under(reused, past, policy) };
  if (!verdicts) return { decided: UNJUDGED };
  const failed = (error: unknown): ReplayedDecision =>
    error instanceof UnreadableBody ? unreadable(request, error) : asUnknown(error);
  const taken = (given: Decision): Side["decided"] =>
    given.decided_by === "judge" ? under(given, past, policy) : { ...UNJUDGED, reason: given.reason };
  try {
    const { verdict } = await verdicts.ask(request, policy);
    return { decided: verdict.then(taken, failed) };
  } catch (error) {
    return { decided: failed(error) };
  }
}

/** For a replay whose decisions have come. Replays must end in the order in which they began. */
export function endReplay({ before, now }: Replay, { draft, base }: Comparison): Result {
  const { record } = now.past;
  const [was, is] = [before.decided, now.decided] as ReplayedDecision[];
  const reference = base?.end(before.past, was) ?? loggedLimit(was, record);
  const decided = draft.end(now.past, is);
  return is.shared && sameLimits(base!.policy, draft.policy)
    ? compared(record, was, is)
    : compared(record, reference, decided);
}

const CHANGE_TO = { allow: "newly_allowed", deny: "newly_denied", ask: "newly_asked" } as const;

function compared(record: TrafficRecord, before: ReplayedDecision, now: ReplayedDecision): Result {
  const { id, method, url, label } = record;
  const original = label ?? before.decision ?? null;
  // Whether the draft changes anything is unknown, even if only the base's decision is.
  const unknown = now.unknown ?? (label ? undefined : before.unknown);
  const { decision = null, decided_by = null, code = null, rule } = now;
  const { reason } = unknown && !now.unknown ? before : now;
  const same = (now.shared && before.shared) || (decision !== null && decision === original);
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
    endpoint: same ? undefined : endpointOf(record),
    unknown,
  };
}
