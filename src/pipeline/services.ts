import type { Journal } from "../audit/journal.ts";
import type { Announcement } from "../audit/record.ts";
import type { Judging } from "../decide/decide.ts";
import type { Jobs } from "../jobs/jobs.ts";
import type { RateLimit } from "../rate_limit.ts";
import type { Upstream } from "../upstream/upstream.ts";
import type { Agents } from "./agents.ts";
import type { Approvals } from "./approvals.ts";
import type { HeavyBodies } from "./heavy_bodies.ts";
import type { Shares } from "./memory.ts";
import type { Metrics } from "./metrics.ts";
import type { Spools } from "./spools.ts";

/** Hears of each record once its status is known. It must neither wait nor throw. */
export type RecordSink = (record: Announcement) => void;

/** What every connection of one proxy shares. */
export interface Services {
  /** Replaced on a reload. */
  agents: Agents;
  jobs: Jobs;
  judge?: Judging;
  upstream: Upstream;
  approvals: Approvals;
  /** For the limits of policies, and on appeals. They outlast a reload. */
  limits: RateLimit;
  memory: Shares;
  spools: Spools;
  heavyBodies: HeavyBodies;
  journal: Pick<Journal, "begin" | "finish">;
  sinks: RecordSink[];
  metrics: Metrics;
  /** Tells the operator of trouble, without repeating itself. */
  warn(text: string): void;
}
