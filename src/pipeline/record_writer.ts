/** The record of one live request, from its decision to its outcome. */
import { newId } from "../audit/id.ts";
import type { Amendment, Announcement, Outcome } from "../audit/record.ts";
import { causeOf } from "../errors.ts";
import { type Decision, denial, Refusal, TRY_AGAIN } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import type { KeptBody } from "../request/body.ts";
import type { JobFacts } from "../request/facts.ts";
import { distinct, type Leak } from "../request/leaks.ts";
import type { Notes } from "../request/notes.ts";
import type { ShownHead } from "../request/view.ts";
import type { Services } from "./services.ts";

interface Particulars extends KeptBody {
  leaks?: Leak[];
  hosted?: string[];
  notes?: Notes;
  facts?: JobFacts;
  /** What `decide` said, which a limit or a person may have changed. */
  decided?: Decision;
}

type Essence = NonNullable<Announcement["answer"]>;

export const essence = ({ decision, decided_by, code, reason }: Essence): Essence => ({
  decision,
  decided_by,
  code,
  reason,
});

/** A copy, since more may be noted as the request is sent. */
const noted = (notes: Notes = {}): Notes | undefined => Object.keys(notes).length > 0 ? { ...notes } : undefined;

export class RecordWriter {
  readonly id: string;
  readonly outcome: Outcome = { status: null, duration_ms: 0, bytes_sent: 0, bytes_received: 0 };
  /** Set for a denial that can be appealed. */
  digest?: string;
  /** The denial that came after the record was opened, if one did. */
  refusal?: Decision;
  #services: Services;
  #time: string;
  #started = performance.now();
  /** As it stands now, with all its amendments. */
  #record?: Announcement;
  #journalled = false;

  constructor(services: Services, private readonly job?: string) {
    this.#services = services;
    ({ id: this.id, time: this.#time } = newId());
  }

  get opened(): boolean {
    return this.#record !== undefined;
  }

  get responded(): boolean {
    return this.outcome.status !== null;
  }

  /** Returns once the record is in the journal, and throws a `Refusal` if it cannot be put there. */
  open(
    policy: Policy,
    { method, url, headers }: ShownHead,
    decision: Decision,
    { body, body_partial, leaks = [], hosted, notes, facts, decided = decision }: Particulars = {},
  ): void {
    this.#record = {
      id: this.id,
      time: this.#time,
      agent: policy.agent,
      job: this.job,
      method,
      url,
      headers,
      body,
      body_partial: body_partial || undefined,
      decision: decision.decision,
      decided_by: decision.decided_by,
      code: decision.code,
      reason: decision.reason,
      rule: decided.rule,
      rule_source: decided.rule_source,
      quiet: decided.quiet,
      judge: decided.judge,
      answer: decided === decision ? undefined : essence(decided),
      digest: this.digest,
      leaks: leaks.length > 0 ? leaks : undefined,
      hosted,
      notes: noted(notes),
      facts,
      policy_file: policy.files[0],
      policy_hash: policy.hash,
      instructions_hash: policy.instructionsHash,
      status: null,
    };
    try {
      this.#services.journal.begin(this.#record);
      this.#journalled = true;
    } catch (error) {
      const reason = `Requests are refused, since the audit journal cannot be written: ${causeOf(error)}.`;
      this.#services.warn(reason);
      throw new Refusal(denial("unavailable", reason, TRY_AGAIN));
    }
  }

  /** A decision that comes after the record was opened has the last word. The record keeps what `decide` said too. */
  overrule(decision: Decision): void {
    const record = this.#record!;
    if (decision.decision !== "allow") this.refusal = decision;
    // The opening in the journal has no digest for this denial, so an appeal would find none.
    this.digest = undefined;
    this.#amend({ answer: record.answer ?? essence(record), ...essence(decision) });
  }

  /** Notes a credential that was found as the request streamed. */
  found(leak: Leak): void {
    this.#amend({ leaks: distinct([...this.#record!.leaks ?? [], leak]) });
  }

  /** `status` is what the agent is told, or null if it is told nothing. */
  respond(status: number | null): void {
    this.outcome.status = this.#record!.status = status;
    for (const sink of this.#services.sinks) sink(this.#record!);
  }

  /** `body` is the opening of one that was still on its way when the request was decided. */
  close(body?: KeptBody, notes?: Notes): void {
    if (!this.#record) return;
    if (!this.responded) this.respond(null);
    if (body) this.#amend({ body: body.body, body_partial: body.body_partial ?? false });
    if (noted(notes) && JSON.stringify(notes) !== JSON.stringify(this.#record.notes)) this.#amend({ notes });
    this.outcome.duration_ms = Math.round((performance.now() - this.#started) * 100) / 100;
    if (this.#journalled) this.#services.journal.finish(this.id, this.outcome, this.#record.agent);
  }

  #amend(amendment: Amendment): void {
    Object.assign(this.#record!, amendment);
    Object.assign(this.outcome, amendment);
  }
}
