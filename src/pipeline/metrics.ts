import type { Announcement } from "../audit/record.ts";

/** The upper ends of the buckets of the judge's latency, in seconds. */
export const LATENCY_BOUNDS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, Infinity];

export interface AgentCounts {
  /** By decision, then by who decided. */
  decisions: Record<string, Record<string, number>>;
  cached: number;
  promptTokens: number;
  completionTokens: number;
  latencyBuckets: number[];
  latencySum: number;
}

/** Plain counters, since every request touches them. The admin thread turns them into Prometheus text. */
export class Metrics {
  readonly agents: Map<string, AgentCounts> = new Map();
  /** By the agent that a login named, or "" for a name that is no agent's. */
  readonly refusedLogins: Map<string, number> = new Map([["", 0]]);

  countRefusedLogin(agent: string): void {
    this.refusedLogins.set(agent, (this.refusedLogins.get(agent) ?? 0) + 1);
  }

  count({ agent, decision, decided_by, judge }: Announcement): void {
    const counts = this.agents.getOrInsertComputed(agent, noCounts);
    const deciders = counts.decisions[decision] ??= {};
    deciders[decided_by] = (deciders[decided_by] ?? 0) + 1;
    if (!judge) return;
    if (judge.cached) return void counts.cached++;
    counts.promptTokens += judge.prompt_tokens;
    counts.completionTokens += judge.completion_tokens;
    counts.latencySum += judge.duration_ms / 1000;
    counts.latencyBuckets[LATENCY_BOUNDS.findIndex((bound) => judge.duration_ms / 1000 <= bound)]++;
  }
}

function noCounts(): AgentCounts {
  return {
    decisions: {},
    cached: 0,
    promptTokens: 0,
    completionTokens: 0,
    latencyBuckets: LATENCY_BOUNDS.map(() => 0),
    latencySum: 0,
  };
}
