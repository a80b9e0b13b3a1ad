/** A policy as a replay runs it: with its own counters, and its own state of each job. */
import type { Policy } from "../policy/policy.ts";
import { recordedRequest } from "../traffic/recorded_request.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";
import { type PastRequest, type ReplayedDecision, ReplayedRules } from "./decision.ts";
import { ReplayedDenials } from "./denials.ts";
import { ReplayedJobs } from "./jobs.ts";
import { isSent, ReplayedLimits } from "./limits.ts";
import { recordedDecision } from "./recorded.ts";

export class Replayer {
  readonly policy: Policy & { rules: ReplayedRules };
  #denials: ReplayedDenials;
  #limits: ReplayedLimits;
  #jobs: ReplayedJobs;

  constructor(policy: Policy) {
    this.policy = { ...policy, rules: new ReplayedRules(policy.rules.all) };
    this.#denials = new ReplayedDenials(policy);
    this.#limits = new ReplayedLimits(policy);
    this.#jobs = new ReplayedJobs(policy);
  }

  /** `then` is the policy that made the record. */
  begin(record: TrafficRecord, then?: Policy): PastRequest {
    const request = recordedRequest(record);
    request.job = this.#jobs.factsBefore(record);
    return { record, request, recorded: recordedDecision(record), then };
  }

  /** The decision after limits. Requests must end in the order in which they began. */
  end(past: PastRequest, decided: ReplayedDecision): ReplayedDecision {
    const final = this.#limits.apply(this.#denials.apply(decided, past), past);
    this.#jobs.note(past, decided, isSent(final, past.record));
    return final;
  }
}
