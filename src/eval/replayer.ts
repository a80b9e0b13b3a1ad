/** A policy as a replay runs it: with its own counters, and its own state of each job. */
import type { Policy } from "../policy/policy.ts";
import { recordedRequest, type TrafficRecord } from "../traffic/traffic.ts";
import { type Answer, type PastRequest, ReplayedRules } from "./answer.ts";
import { ReplayedJobs } from "./jobs.ts";
import { isSent, ReplayedLimits } from "./limits.ts";
import { recordedAnswer } from "./recorded.ts";

export class Replayer {
  readonly policy: Policy & { rules: ReplayedRules };
  #limits: ReplayedLimits;
  #jobs: ReplayedJobs;

  constructor(policy: Policy) {
    this.policy = { ...policy, rules: new ReplayedRules(policy.rules.all) };
    this.#limits = new ReplayedLimits(policy);
    this.#jobs = new ReplayedJobs(policy);
  }

  /** `then` is the policy that made the record. */
  begin(record: TrafficRecord, then?: Policy): PastRequest {
    const request = recordedRequest(record);
    request.job = this.#jobs.factsBefore(record);
    return { record, request, recorded: recordedAnswer(record), then };
  }

  /** The answer after limits. Requests must end in the order in which they began. */
  end(past: PastRequest, answer: Answer): Answer {
    const final = this.#limits.apply(answer, past);
    this.#jobs.note(past, answer, isSent(final, past.record));
    return final;
  }
}
