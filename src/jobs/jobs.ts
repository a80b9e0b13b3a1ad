/** The jobs that one proxy serves, kept in step with their log. */
import { LRUCache } from "lru-cache";
import { hostname } from "node:os";
import { newId } from "../audit/id.ts";
import { within } from "../http/deadline.ts";
import type { Policy } from "../policy/policy.ts";
import type { Read } from "../request/facts.ts";
import { Job } from "./job.ts";
import type { JobLog } from "./log.ts";
import { checkedTask } from "./manage.ts";
import { type Beginning, standingJobId, tokenJobId } from "./state.ts";

const LOG_MS = 5000;
/** A token's job is followed for this long after its last request, and is read anew at its next. */
const IDLE_MS = 60_000;

export class Jobs {
  /** The job of a `run`, to which all of its requests belong. */
  own?: Job;
  /** Called when requests under way may no longer stand. */
  onChange: () => void = () => {};
  #proxy = crypto.randomUUID();
  #followed = new Map<string, Job>();
  #standing = new Map<string, Job>();
  #byToken = new Map<string, Job>();
  #sought = new Map<string, Job>();
  #budgets = new Map<string, number | undefined>();
  /** A token is handed out only once its job is in the log, so one that is not found never will be. */
  #strangers = new LRUCache<string, true>({ max: 10_000 });
  /** Jobs that wait for the next reading of the log, and that reading. */
  #wanted = new Set<Job>();
  #next?: Promise<void>;
  #reading: Promise<void> = Promise.resolve();

  constructor(private readonly log: JobLog) {}

  async beginRun(agent: string, task?: string): Promise<void> {
    this.own = new Job(newId().id);
    await this.#begin(this.own, {
      agent,
      kind: "run",
      task: checkedTask(task),
      process: { host: hostname(), pid: Deno.pid },
    });
  }

  /** Before these policies come into force, so that no request waits for its agent's standing job. */
  async serve(policies: Policy[]): Promise<void> {
    for (const { agent, budget } of policies) this.#budgets.set(agent, budget);
    const fresh = policies.filter(({ agent }) => !this.own && !this.#standing.has(agent));
    await Promise.all(fresh.map(async ({ agent }) => {
      const job = new Job(standingJobId(agent));
      await this.refresh(job);
      if (!job.state.begun) await this.#begin(job, { agent, kind: "standing" });
      this.#followed.set(job.id, job);
      this.#standing.set(agent, job);
    }));
  }

  /** The job of an agent that has logged in as its policy says. */
  of(agent: string): Job {
    return this.own ?? this.#standing.get(agent)!;
  }

  /** The job that this token was made for, if any. It rejects where the log must be asked, and cannot. */
  withToken(tokenHash: string): Job | undefined | Promise<Job | undefined> {
    if (this.own || this.#strangers.has(tokenHash)) return undefined;
    const job = this.#byToken.get(tokenHash);
    if (job) job.usedAt = performance.now();
    return job ?? this.#lookUp(tokenHash);
  }

  /** Settles once the job has heard of all that any proxy had logged before this call. */
  refresh(job: Job): Promise<void> {
    this.#wanted.add(job);
    // A reading that is under way began too early, so all who come meanwhile share the next.
    return this.#next ??= this.#reading = this.#reading.catch(() => {}).then(() => this.#readWanted());
  }

  /** Settles once the reads would outlast a crash, and the streams here that they shut out are cut. */
  async confine(job: Job, reads: Read[]): Promise<void> {
    for (const read of reads) await within(LOG_MS, this.log.append(job.id, { read }));
    await this.refresh(job);
  }

  spend(job: Job, tokens: number): void {
    job.state.tokens += tokens;
    job.unsaved += tokens;
    if (job.settle(this.#budgetOf(job))) this.onChange();
  }

  /** Saves what was spent, and reads what other processes have logged. */
  async sync(): Promise<void> {
    await this.#save();
    for (const [token, job] of this.#byToken) {
      if (job.open > 0) job.usedAt = performance.now();
      if (performance.now() - job.usedAt < IDLE_MS) continue;
      this.#byToken.delete(token);
      this.#followed.delete(job.id);
    }
    await Promise.all(this.#followed.values().map((job) => this.refresh(job)));
  }

  async close(): Promise<void> {
    await this.#save();
    if (this.own) await within(LOG_MS, this.log.append(this.own.id, { ended: true }));
  }

  #budgetOf({ state }: Job): number | undefined {
    return state.begun && this.#budgets.get(state.begun.agent);
  }

  /** Only under a budget, since a standing job's log would otherwise grow for no reader. */
  async #save(): Promise<void> {
    const spenders = this.#followed.values().filter((job) => job.unsaved > 0 && this.#budgetOf(job) !== undefined);
    await Promise.all(spenders.map(async (job) => {
      const spent = job.unsaved;
      job.unsaved = 0;
      // An append that is only slow may still arrive, and must not be made again.
      const saving = this.log.append(job.id, { spent, proxy: this.#proxy });
      saving.catch(() => job.unsaved += spent);
      await within(LOG_MS, saving);
    }));
  }

  async #begin(job: Job, beginning: Omit<Beginning, "time">): Promise<void> {
    await within(LOG_MS, this.log.append(job.id, { begun: { ...beginning, time: new Date().toISOString() } }));
    await this.refresh(job);
    this.#followed.set(job.id, job);
  }

  async #lookUp(tokenHash: string): Promise<Job | undefined> {
    const id = tokenJobId(tokenHash);
    const job = this.#sought.getOrInsertComputed(id, () => new Job(id));
    await this.refresh(job).finally(() => this.#sought.delete(id));
    if (job.state.begun?.tokenHash !== tokenHash) return void this.#strangers.set(tokenHash, true);
    // An earlier request may have found it meanwhile.
    return this.#byToken.getOrInsertComputed(tokenHash, () => this.#followed.getOrInsert(id, job));
  }

  async #readWanted(): Promise<void> {
    const jobs = [...this.#wanted];
    this.#wanted.clear();
    this.#next = undefined;
    const byId = new Map(jobs.map((job) => [job.id, job]));
    for (const { id, events, cursor } of await within(LOG_MS, this.log.read(jobs))) {
      const job = byId.get(id)!;
      // This proxy has counted its own spending already, unless it has forgotten the job since.
      const counted = job.cursor > 0 ? this.#proxy : undefined;
      for (const event of events) if (!("spent" in event && event.proxy === counted)) job.add(event);
      job.cursor = cursor;
    }
    if (jobs.filter((job) => job.settle(this.#budgetOf(job)) && job.open > 0).length > 0) this.onChange();
  }
}
