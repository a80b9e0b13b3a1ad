/** A job is the sum of its events, which are only ever added to. So any number of processes may write them. */
import { hash } from "node:crypto";
import type { Read } from "../request/facts.ts";

export interface Beginning {
  agent: string;
  /** One `run`, one token, or all else that its agent does. */
  kind: "run" | "token" | "standing";
  time: string;
  task?: string;
  tokenHash?: string;
  expires?: string;
  /** Of a `run`, which cannot say that it has ended if it is killed. */
  process?: { host: string; pid: number };
}

export type JobEvent =
  | { begun: Beginning }
  | { read: Read }
  /** `proxy` has counted the tokens already. */
  | { spent: number; proxy: string }
  | { stopped: true }
  | { reset: true }
  | { ended: true };

export class JobState {
  begun?: Beginning;
  reads: Read[] = [];
  tokens = 0;
  stopped = false;
  resets = 0;
  ended = false;

  get expired(): boolean {
    return this.begun?.expires !== undefined && Date.parse(this.begun.expires) <= Date.now();
  }

  add(event: JobEvent): this {
    if ("begun" in event) this.begun ??= event.begun;
    else if ("spent" in event) this.tokens += event.spent;
    else if ("stopped" in event) this.stopped = true;
    else if ("ended" in event) this.ended = true;
    else if ("reset" in event) [this.reads, this.tokens, this.stopped, this.resets] = [[], 0, false, this.resets + 1];
    else if (!this.reads.some(({ rule }) => rule === event.read.rule)) this.reads = [...this.reads, event.read];
    return this;
  }
}

/** Every proxy arrives at the same id, and a token needs no index to find its job. */
export const standingJobId = (agent: string): string => idFrom(`agent ${agent}`);
export const tokenJobId = (tokenHash: string): string => idFrom(`token ${tokenHash}`);

/** A UUID of version 8. */
function idFrom(text: string): string {
  return hash("sha256", text).replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
}
