/** What `decide` knows of the job that a request belongs to. The record keeps it. */

export interface JobFacts {
  /** What the job is for, in its operator's words. */
  task?: string;
  stopped?: true;
  /** Spent at model APIs. Absent unless the policy has a budget. */
  tokens?: number;
  reads?: Read[];
  /** How often it has been reset, so that a replay starts afresh where the job did. */
  resets?: number;
}

/** The first request of a job to be allowed that matched a rule under `after`. */
export interface Read {
  rule: string;
  method: string;
  /** Redacted, and cut if it is long. */
  url: string;
  /** Of its record. */
  id?: string;
}

export const NO_FACTS: JobFacts = Object.freeze({});

/** Names a job from one reset to the next, which is what its reads, tokens and denials are counted over. */
export const spanOf = (job: string | undefined, resets: number = 0): string => `${job} ${resets}`;
