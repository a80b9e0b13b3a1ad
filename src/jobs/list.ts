/** Jobs as people see them: their state from their log, and their counts from their records. */
import { hostname } from "node:os";
import process from "node:process";
import type { Sql } from "postgres";
import { timeOfId } from "../audit/id.ts";
import { escaped } from "../audit/line.ts";
import { reconnecting } from "../db/database.ts";
import type { Read } from "../request/facts.ts";
import { type JobLog, statesOf } from "./log.ts";
import type { Beginning, JobState } from "./state.ts";

export interface JobSummary extends Pick<Beginning, "agent" | "kind" | "time" | "task" | "expires"> {
  id: string;
  state: "open" | "confined" | "stopped" | "ended" | "expired";
  /** The requests that confined it. */
  reads: Read[];
  requests: number;
  denials: number;
  input_tokens: number;
  output_tokens: number;
  /** For the calls whose price is known. */
  dollars: number;
}

const COUNTS = ["requests", "denials", "input_tokens", "output_tokens", "dollars"] as const;

/** The jobs that began or were at work last, oldest first. */
export async function listJobs(log: JobLog, sql: Sql, count: number, agents?: string[]): Promise<JobSummary[]> {
  const active = await reconnecting(() =>
    sql`
      select job, last_id from crabtrap.job_spans ${agents ? sql`where agent in ${sql(agents.map(escaped))}` : sql``}
      order by last_id desc limit ${count}`
  );
  const ids = new Set<string>([...active.map(({ job }) => job), ...await log.newest(count)]);
  const lastAtWork = new Map(
    active.map(({ job, last_id }) => [job, timeOfId(last_id)]),
  );
  const latest = ({ id, time }: JobSummary): number => lastAtWork.get(id) ?? Date.parse(time);
  return (await summariesOf(log, sql, [...ids])).filter(({ agent }) => agents?.includes(agent) ?? true)
    .sort((a, b) => latest(b) - latest(a)).slice(0, count).sort((a, b) => a.time.localeCompare(b.time));
}

export async function summariesOf(log: JobLog, sql: Sql, ids: string[]): Promise<JobSummary[]> {
  if (ids.length === 0) return [];
  const spans = await reconnecting(() => sql`select * from crabtrap.job_spans where job in ${sql(ids)}`);
  const counted = new Map(spans.map((span) => [span.job, span]));
  return [...await statesOf(log, ids)].map(([id, state]) => {
    const { agent, kind, time, task, expires } = state.begun!;
    const counts = Object.fromEntries(COUNTS.map((name) => [name, Number(counted.get(id)?.[name] ?? 0)]));
    const summary = { id, agent, kind, time, task, expires, state: stateOf(state), reads: state.reads };
    return { ...summary, ...counts as Record<typeof COUNTS[number], number> };
  });
}

function stateOf({ begun, stopped, expired, ended, reads }: JobState): JobSummary["state"] {
  if (stopped) return "stopped";
  if (expired) return "expired";
  if (ended || (begun!.process?.host === hostname() && !isAlive(begun!.process.pid))) return "ended";
  return reads.length > 0 ? "confined" : "open";
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as { code?: string }).code === "EPERM";
  }
}
