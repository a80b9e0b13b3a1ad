/** A job as the proxy that serves it knows it. */
import { type JobFacts, NO_FACTS } from "../request/facts.ts";
import { type JobEvent, JobState } from "./state.ts";

export class Job {
  readonly state: JobState = new JobState();
  /** How far its log has been read. */
  cursor = 0;
  /** Rises whenever one of its requests could be decided otherwise than before. */
  version = 0;
  /** Tokens that are counted here, and are not in its log yet. */
  unsaved = 0;
  /** Its requests under way, and when it last had one. */
  open = 0;
  usedAt: number = performance.now();
  #stock = "";
  #facts = NO_FACTS;

  constructor(readonly id: string) {}

  /** `NO_FACTS` for a job that has nothing to tell. */
  factsUnder(budget?: number): JobFacts {
    return budget === undefined ? this.#facts : { ...this.#facts, tokens: this.state.tokens };
  }

  add(event: JobEvent): void {
    this.state.add(event);
    if ("reset" in event) this.unsaved = 0;
  }

  /** Takes stock after events or time, and says whether its version rose. */
  settle(budget: number = Infinity): boolean {
    const { begun, stopped, expired, reads, resets, tokens } = this.state;
    const stock = `${begun?.time} ${stopped} ${expired} ${reads.length} ${resets} ${tokens >= budget}`;
    if (stock === this.#stock) return false;
    const facts = {
      task: begun?.task,
      stopped: stopped || undefined,
      reads: reads[0] && reads,
      resets: resets || undefined,
    };
    this.#facts = Object.values(facts).some(Boolean) ? facts : NO_FACTS;
    this.#stock = stock;
    this.version++;
    return true;
  }
}
