/** All that the stages know of one request. */
import type { Buffer } from "node:buffer";
import { StudiedBody } from "../decide/heavy.ts";
import { decodingBytes } from "../http/encoding.ts";
import { endToEnd, forWebSocket } from "../http/message.ts";
import type { Job } from "../jobs/job.ts";
import { type Decision, denial } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { type KeptBody, keptBody } from "../request/body.ts";
import { type JobFacts, NO_FACTS } from "../request/facts.ts";
import { LightBody } from "../request/light_body.ts";
import type { Notes } from "../request/notes.ts";
import { isWebSocket, RequestView } from "../request/view.ts";
import type { UsageMeter } from "../usage/meter.ts";
import type { Agents, Login } from "./agents.ts";
import type { Exchange } from "./exchange.ts";
import { policyOf, type Sender } from "./identify.ts";
import { Claim, memoryFor, NO_MEMORY } from "./memory.ts";
import { essence, RecordWriter } from "./record_writer.ts";
import { RequestBody } from "./request_body.ts";
import type { Services } from "./services.ts";
import { refusedInTunnel, targetUrl } from "./target.ts";

const REVOKED = denial("revoked", "The token that this request came with is no longer valid.");

export class Context implements Disposable {
  readonly login?: Login;
  readonly job: Job;
  policy: Policy;
  readonly body: RequestBody;
  readonly record: RecordWriter;
  view!: RequestView;
  /** Set where no policy can let it through: its token is revoked, or it disagrees with its tunnel, say. */
  refusal?: Decision;

  /** The judge's verdict, which holds while the instructions do. */
  verdict?: { instructionsHash?: string; decision: Decision };
  /** What a person said of this request. */
  reply?: Decision;
  /** When the wait for a person ends, however often a reload interrupts it. */
  holdEnds?: number;
  /** Whether it has been counted against its limits. */
  charged = false;
  /** Whether a person is or may be asked about it, so that its record must hold the whole body. */
  approvable = false;
  /** For a call to a model: what reads its response, and a whole response that it has yet to read. */
  meter?: UsageMeter;
  unmetered?: Buffer;
  ended = false;

  #agents?: Agents;
  #jobVersion = 0;
  #claim: Claim;
  #fits: boolean;
  #bodyRecorded = false;
  /** Of the view that was last authorized. A review makes another view, whose notes are not of what was sent. */
  #notes?: Notes;

  constructor(readonly exchange: Exchange, readonly services: Services, { login, policy, job }: Sender) {
    [this.login, this.policy, this.job] = [login, policy, job];
    job.open++;
    this.#claim = new Claim(services.memory, policy.agent);
    this.#fits = this.#claim.take(memoryFor(exchange));
    this.body = new RequestBody(exchange, this.#claim, services.spools);
    this.record = new RecordWriter(services, job.id);
    this.refresh();
  }

  /** Whether a reload has come, or its job has changed, since they were looked at. */
  get outdated(): boolean {
    return this.#agents !== this.services.agents || this.#jobVersion !== this.job.version;
  }

  /** Takes the policy that is in force now. The view is made anew, since it searches for that policy's secrets. */
  refresh(): void {
    if (!this.outdated) return;
    const { request, tunnel } = this.exchange;
    const agents = this.#agents = this.services.agents;
    this.#jobVersion = this.job.version;
    const current = policyOf(this.login, this.job, agents);
    this.policy = current ?? this.policy;
    const websocket = request.upgrade && isWebSocket(request.method, request.headers) && this.body.empty;
    const headers = (websocket ? forWebSocket : endToEnd)(request.headers);
    const vault = agents.vaultOf(this.policy);
    this.view = new RequestView(request.method, targetUrl(request, tunnel), headers, this.body, vault);
    this.view.job = this.#facts();
    this.refusal = !current ? REVOKED : !this.#fits ? NO_MEMORY : tunnel && refusedInTunnel(this.view, tunnel);
  }

  /** For a request that is to be authorized again: a review may have left its view with the job as it was. */
  outdate(): void {
    this.#agents = undefined;
  }

  /** A request is not confined by what it reads itself. */
  #facts(): JobFacts {
    const facts = this.job.factsUnder(this.policy.budget);
    if (!facts.reads?.some(({ id }) => id === this.record.id)) return facts;
    return { ...facts, reads: facts.reads.filter(({ id }) => id !== this.record.id) };
  }

  /** `decided` is what `decide` said, which a limit or a person may have changed. Throws a `Refusal` if it fails. */
  openRecord(decision: Decision, decided: Decision): void {
    if (this.#notes?.resent && decision.decision === "allow") this.view.notes.resent = true;
    this.#notes = this.view.notes;
    if (this.record.opened) {
      const { hash: policy_hash, instructionsHash: instructions_hash } = this.policy;
      this.view.notes.again = {
        policy_hash,
        instructions_hash,
        rule: decided.rule,
        judge: decided.judge,
        answer: essence(decided),
      };
      return this.record.overrule(decision);
    }
    const { shown, leaks, hosted, notes, job } = this.view;
    this.#bodyRecorded = this.body.settled;
    const body = this.keptBody(decided.judge !== undefined || this.approvable);
    const facts = job === NO_FACTS ? undefined : job;
    this.record.open(this.policy, shown, decision, { ...body, leaks, hosted, notes, facts, decided });
  }

  async closeRecord(): Promise<void> {
    if (!this.#bodyRecorded && this.#fits) await this.body.sample();
    this.record.outcome.bytes_sent += this.body.size;
    this.record.close(this.#bodyRecorded ? undefined : this.keptBody(false), this.#notes);
  }

  keptBody(whole: boolean): KeptBody {
    const { held, vault } = this.view;
    if (this.body.empty && !held) return {};
    if (this.body.studied && !(whole && held)) return this.body.studied;
    return keptBody(held ?? this.body.opening(), whole, vault.scanner);
  }

  /** Takes the memory for scanning a compressed body as it streams, or gives the denial for want of it. */
  chargeDecoders(): Decision | undefined {
    const { view, body } = this;
    return view.held || body.empty || this.#claim.take(decodingBytes(view.headers)) ? undefined : NO_MEMORY;
  }

  /** Frees what was decoded and parsed for the decision. The bytes stay, since a reload decides on them again. */
  forgetReadings(): void {
    const { held } = this.view;
    if (held instanceof LightBody) this.view.held = new LightBody(held.content, held.headers);
    else if (held instanceof StudiedBody) held.study.shown = undefined;
    this.body.charge(0);
  }

  [Symbol.dispose](): void {
    this.body[Symbol.dispose]();
    this.#claim[Symbol.dispose]();
    this.job.open--;
    this.ended = true;
  }
}
