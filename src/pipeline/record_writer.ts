/** The record of one live request, from its decision to its outcome. */
import { newId } from "../audit/id.ts";
import type { Opening, Outcome } from "../audit/record.ts";
import { causeOf } from "../errors.ts";
import { type Decision, denial, TRY_AGAIN } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import type { KeptBody } from "../request/body.ts";
import { distinct, type Leak } from "../request/leaks.ts";
import type { ShownHead } from "../request/view.ts";
import type { Services } from "./exchange.ts";

interface Findings extends KeptBody {
  leaks?: Leak[];
  /** What `decide` said, which a limit or a person may have changed. */
  decided?: Decision;
}

const answerOf = ({ decision, decided_by, reason }: NonNullable<Opening["answer"]>): Opening["answer"] => ({
  decision,
  decided_by,
  reason,
});

export class Entry {
  readonly id: string;
  /** The final decision so far. */
  decision!: Decision;
  readonly outcome: Outcome = { status: null, duration_ms: 0, bytes_sent: 0, bytes_received: 0 };
  /** Set for a denial that can be appealed. */
  digest?: string;
  #time: string;
  #started = performance.now();
  #opening!: Opening;
  #journalled = false;

  constructor(readonly services: Services, readonly policy: Policy) {
    ({ id: this.id, time: this.#time } = newId());
  }

  /** Puts the decision in the journal. If that fails, the decision becomes a denial. */
  begin(
    { method, url, headers }: ShownHead,
    decision: Decision,
    { body, body_partial, leaks = [], decided = decision }: Findings = {},
  ): void {
    this.decision = decision;
    this.#opening = {
      id: this.id,
      time: this.#time,
      agent: this.policy.agent,
      method,
      url,
      headers,
      body,
      body_partial: body_partial || undefined,
      decision: decision.decision,
      decided_by: decision.decided_by,
      reason: decision.reason,
      rule: decided.rule,
      judge: decided.judge,
      answer: decided === decision ? undefined : answerOf(decided),
      digest: this.digest,
      leaks: leaks.length > 0 ? leaks : undefined,
      policy_hash: this.policy.hash,
      instructions_hash: this.policy.instructionsHash,
    };
    try {
      this.services.log.begin(this.#opening);
      this.#journalled = true;
    } catch (error) {
      const reason = `Requests are refused, since the audit journal cannot be written: ${causeOf(error)}.`;
      this.services.warn(reason);
      this.overrule(denial("guard", reason, TRY_AGAIN));
    }
  }

  /** A check that comes after `decide` has the last word. The record keeps both. */
  overrule(final: Decision): void {
    this.decision = final;
    Object.assign(this.outcome, {
      answer: this.#opening.answer ?? answerOf(this.#opening),
      decision: final.decision,
      decided_by: final.decided_by,
      reason: final.reason,
    });
  }

  /** Notes a credential that was found as the request streamed. */
  found(leak: Leak): void {
    this.outcome.leaks = distinct([...this.outcome.leaks ?? this.#opening.leaks ?? [], leak]);
  }

  answered(status: number | null): void {
    this.outcome.status = status;
    this.services.meter.count(this.policy.agent, this.decision, this.#opening.judge);
    this.services.announce?.({ ...this.#opening, ...this.outcome });
  }

  /** `body` is the opening of one that was still on its way when the request was decided. */
  finish(body?: KeptBody): void {
    if (this.outcome.status === null) this.answered(null);
    if (body) Object.assign(this.outcome, { body: body.body, body_partial: body.body_partial ?? false });
    this.outcome.duration_ms = Math.round((performance.now() - this.#started) * 100) / 100;
    if (this.#journalled) this.services.log.finish(this.id, this.outcome);
  }
}
