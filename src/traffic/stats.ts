/** What agents do all day. The log's tallies and a file's records go through the same counting. */
import type { Sql } from "postgres";
import { firstIdAt } from "../audit/id.ts";
import { readPeriods, SPANS, startOf } from "../audit/rollup.ts";
import { count, type Counted, emptyTally, merge, type TrafficTally } from "../audit/tally.ts";
import { reconnecting } from "../db/database.ts";
import type { Filter } from "./filter.ts";
import { matching } from "./matching.ts";
import { listRecords } from "./queries.ts";
import { type AgentStats, summaryOf } from "./summary.ts";
import { timeOf } from "./time.ts";
import type { Traffic } from "./traffic.ts";

export type Scope = Pick<Filter, "since" | "until" | "agent" | "agents" | "job">;

export interface Stats {
  requests: number;
  /** The busiest first. */
  agents: AgentStats[];
  /** A minute, an hour or a day. Buckets without traffic are left out. */
  bucket_ms: number;
  buckets: { time: string; requests: number; denied: number }[];
}

const MAX_BUCKETS = 200;

/** Pass `{ sql }` for the audit log. The pages of a file are already filtered. */
export async function statsOf(source: { sql: Sql } | Traffic, scope: Scope = {}): Promise<Stats> {
  const { sql } = source;
  // Tallies are kept for agents, so a job's records are counted one by one.
  if (sql && !scope.job) return await reconnecting(() => loggedStats(sql, scope));
  const sum = new Sum();
  const pages = sql ? listRecords(sql, scope, "counted") : (source as Traffic).pages("full");
  for await (const page of pages) for (const record of page) sum.addRecord(record);
  return sum.stats(bucketFor(sum.last - sum.first));
}

export async function loggedAgents(sql: Sql): Promise<string[]> {
  const rows = await reconnecting(() =>
    sql`select distinct agent from crabtrap.tallies where span = ${SPANS.at(-1)!} order by agent`
  );
  return rows.map(({ agent }) => JSON.parse(`"${agent}"`));
}

const bucketFor = (length: number): number => SPANS.find((span) => length < span * MAX_BUCKETS) ?? SPANS.at(-1)!;

async function loggedStats(sql: Sql, { since, until, agent, agents }: Scope): Promise<Stats> {
  const [from, to] = [Math.max(0, Number(since ?? 0)), Number(until ?? 2 ** 48 - 1)];
  const within = sql`
    select time from crabtrap.records
    where ${matching(sql, { agents })} and id >= ${firstIdAt(new Date(from))} and id < ${firstIdAt(new Date(to))}`;
  const [{ first, last }] = await sql`
    select (${within} order by id limit 1) as first, (${within} order by id desc limit 1) as last`;
  const bucket = bucketFor(last - first);
  const sum = new Sum();

  /** Takes the whole periods that fit, and leaves what is beside them to shorter ones, and at last to the records. */
  async function cover(from: number, to: number, level: number): Promise<void> {
    if (from >= to || from > last || to <= first) return;
    if (level < 0) {
      const filter = { since: new Date(from), until: new Date(to), agent, agents };
      for await (const page of listRecords(sql, filter, "counted")) {
        for (const record of page) sum.addRecord(record);
      }
      return;
    }
    const span = SPANS[level];
    const [start, end] = [startOf(from + span - 1, span), startOf(to, span)];
    if (start >= end) return await cover(from, to, level - 1);
    await cover(from, start, level - 1);
    for (const period of await readPeriods(sql, span, start, end, agent)) {
      if (!agents || agents.includes(period.agent)) sum.addTally(period.agent, period.start, period.tally);
    }
    await cover(end, to, level - 1);
  }

  if (first) await cover(from, to, SPANS.indexOf(bucket));
  return sum.stats(bucket);
}

class Sum {
  first = Infinity;
  last = 0;
  #agents = new Map<string | null, TrafficTally>();
  #minutes = new Map<number, { requests: number; denied: number }>();

  addRecord(record: Counted): void {
    const time = record.time ? timeOf(record.time) : 0;
    count(this.#tally(record.agent ?? null), record, time);
    if (record.time) this.#plot(time, 1, record.decision === "deny" ? 1 : 0);
  }

  addTally(agent: string, start: number, tally: TrafficTally): void {
    merge(this.#tally(agent), tally);
    this.#plot(start, tally.totals.requests, tally.decisions.deny ?? 0);
  }

  stats(bucket_ms: number): Stats {
    const agents = [...this.#agents].map(([agent, tally]) => summaryOf(agent, tally));
    const buckets = Map.groupBy([...this.#minutes].sort(([a], [b]) => a - b), ([time]) => startOf(time, bucket_ms));
    return {
      requests: agents.reduce((sum, { requests }) => sum + requests, 0),
      agents: agents.sort((a, b) => b.requests - a.requests),
      bucket_ms,
      buckets: [...buckets].map(([start, minutes]) => ({
        time: new Date(start).toISOString(),
        requests: minutes.reduce((sum, [, { requests }]) => sum + requests, 0),
        denied: minutes.reduce((sum, [, { denied }]) => sum + denied, 0),
      })),
    };
  }

  #tally(agent: string | null): TrafficTally {
    return this.#agents.getOrInsertComputed(agent, emptyTally);
  }

  #plot(time: number, requests: number, denied: number): void {
    this.first = Math.min(this.first, time);
    this.last = Math.max(this.last, time);
    const start = startOf(time, SPANS[0]);
    let minute = this.#minutes.get(start);
    if (!minute) this.#minutes.set(start, minute = { requests: 0, denied: 0 });
    minute.requests += requests;
    minute.denied += denied;
  }
}
