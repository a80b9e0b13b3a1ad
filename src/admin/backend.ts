/** What the admin thread works with. */
import type { AuditReader } from "../audit/reader.ts";
import type { Judge } from "../decide/judge/judge.ts";
import type { AgentCounts } from "../pipeline/meter.ts";
import type { Action } from "../policy/decision.ts";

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
  judgeDown: boolean;
  backlogBytes: number;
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

export interface Backend {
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
