/** What the admin thread works with. */
import type { AuditReader } from "../audit/reader.ts";
import type { Judge } from "../decide/judge/judge.ts";
import type { JobLog } from "../jobs/log.ts";
import type { AgentCounts } from "../pipeline/metrics.ts";
import type { PolicyChange } from "../policy/change.ts";
import type { Action } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";

export interface LoadedAgent {
  agent: string;
  file: string;
  mode: string;
  hash: string;
  text: string;
  instructions?: string;
  rules: { action: Action; name: string; source?: string }[];
}

export interface ProxyState {
  counts: Map<string, AgentCounts>;
  refusedLogins: Map<string, number>;
  judgeDown: boolean;
  backlogBytes: number;
  /** For stdout and for stderr. */
  droppedLines?: Record<string, number>;
  /** Why it takes no requests now, if it takes none. */
  unready?: string;
  /** Which records are not being loaded. */
  warnings?: string[];
}

/** The calls that the proxy's thread answers. Each is quick. */
export interface ProxyControl {
  agents(): Promise<LoadedAgent[]>;
  state(): Promise<ProxyState>;
  reload(): Promise<void>;
}

/** The policies on this machine's disk. */
export interface PolicyFiles {
  /** Throws a `UserError` if this machine does not have it. */
  thatDecided(request: { agent: string; policy_file?: string }): Policy;
  /** Returns whether a running proxy has taken the change. */
  apply(policy: Policy, change: PolicyChange): Promise<boolean>;
}

export interface Backend {
  /** Whether the database is the embedded one, and so one person's. */
  embedded: boolean;
  policyFiles: PolicyFiles;
  jobs(): Promise<JobLog>;
  proxy: ProxyControl;
  /** Opened on first use, since the embedded database is slow to start. */
  log(): Promise<AuditReader>;
  /** One of its own, outside the agents' caps and queue. */
  judge(): Promise<Judge | undefined>;
  /** The evals under way here, by their id. */
  evals: Map<number, AbortController>;
}

/** The database with the journal loaded, so that a request shows at once. */
export async function freshLog(backend: Backend): Promise<AuditReader["sql"]> {
  const log = await backend.log();
  await log.load();
  return log.sql;
}
