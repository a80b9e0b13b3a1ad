/** Replays a policy's `judge_denials` by the times of the records, which must come in their order. */
import { KEPT_MS } from "../decide/judge/cache.ts";
import { denial } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { RateLimit } from "../rate_limit.ts";
import { BodyView } from "../request/body.ts";
import { digestOf } from "../request/digest.ts";
import { spanOf } from "../request/facts.ts";
import { cannotBeKnown, type PastRequest, type ReplayedDecision, sameCap } from "./decision.ts";

const ONCE_WHILE_CACHED = { limit: 1, windowMs: KEPT_MS };

export class ReplayedDenials {
  #time = 0;
  #counters = new RateLimit(() => this.#time);
  /** The jobs whose denials, or the limit on them, are not the logged ones. */
  #strayed = new Set<string>();

  constructor(readonly policy: Policy) {}

  apply(decided: ReplayedDecision, past: PastRequest): ReplayedDecision {
    const { record, recorded } = past;
    const { instructions, judgeDenials: limit } = this.policy;
    if (!instructions || !record.job || !record.time) return decided;
    this.#time = Math.max(this.#time, Date.parse(record.time));
    const job = spanOf(record.job, record.facts?.resets);
    // A request that got no verdict because of an outage had another status, and does not count.
    const counts = ({ decision, code }: ReplayedDecision): boolean =>
      decision === "deny" && (code === "judge" || (code === "no_verdict" && record.status === 403));
    if (!sameCap(past, this.policy) || counts(decided) !== counts(recorded)) this.#strayed.add(job);

    // Until then the log knows better: when the proxy started again, and what came before the first record.
    const over = this.#strayed.has(job) ? this.#counters.wait(job, limit) > 0 : recorded.code === "too_many_denials";
    if (decided.code === "too_many_denials") {
      return over ? decided : cannotBeKnown("the judge was not asked, and now would be (--rejudge asks it)");
    }
    if (over && decided.code === "judge") {
      return denial("too_many_denials", `The job is over the limit of ${limit.name}.`);
    }
    if (counts(decided) && (decided.code === "no_verdict" || this.#isNew(past))) this.#counters.add(job);
    return decided;
  }

  /** A cached denial does not count. */
  #isNew({ request, record: { body = "", headers } }: PastRequest): boolean {
    const key = `${digestOf(request, new BodyView(body, headers))} ${request.job.task}`;
    if (this.#counters.wait(key, ONCE_WHILE_CACHED) > 0) return false;
    this.#counters.add(key);
    return true;
  }
}
