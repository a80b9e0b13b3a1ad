/** What people and orchestrators do with jobs. */
import { UserError } from "../errors.ts";
import { newToken, tokenHash } from "../policy/tokens.ts";
import { wholeId } from "../short_id.ts";
import { UNIT_MS } from "../time_units.ts";
import { type JobLog, statesOf } from "./log.ts";
import { type JobState, tokenJobId } from "./state.ts";

const MAX_TASK_LENGTH = 2000;

/** How long a job's token lasts, in milliseconds. */
export function parseLife(text: string): number {
  const [, count, unit] = /^([1-9]\d{0,4})([smhdw])$/.exec(text) ?? [];
  if (!unit) throw new UserError(`A job expires after a time such as 90s, 30m, 2h or 3d, not ${JSON.stringify(text)}.`);
  return Number(count) * UNIT_MS[unit];
}

export function checkedTask(task?: string): string | undefined {
  if (task && task.length > MAX_TASK_LENGTH) throw new UserError("A task may have up to 2,000 characters.");
  return task?.trim() || undefined;
}

export interface NewJob {
  id: string;
  agent: string;
  /** It logs in as that agent and job, and is kept nowhere. */
  token: string;
  expires: string;
}

export async function newJob(log: JobLog, agent: string, task?: string, lifeMs: number = UNIT_MS.d): Promise<NewJob> {
  const token = newToken();
  const id = tokenJobId(tokenHash(token));
  const [time, expires] = [0, lifeMs].map((ms) => new Date(Date.now() + ms).toISOString());
  await log.append(id, {
    begun: { agent, kind: "token", time, task: checkedTask(task), tokenHash: tokenHash(token), expires },
  });
  return { id, agent, token, expires };
}

/** By its id, the end of that, or `last`. */
export async function findJob(log: JobLog, given: string): Promise<{ id: string; state: JobState } | undefined> {
  const id = given === "last"
    ? (await log.newest(1))[0]
    : await wholeId(given, async (pattern) => (await log.newest(2, pattern.slice(1))).map((id) => ({ id })));
  const state = id && (await statesOf(log, [id])).get(id);
  return state ? { id, state } : undefined;
}

/** A stop refuses all of a job's requests. A reset lifts its stop, its confinement and its counts. */
export function changeJob(log: JobLog, id: string, change: "stop" | "reset"): Promise<void> {
  return log.append(id, change === "stop" ? { stopped: true } : { reset: true });
}
