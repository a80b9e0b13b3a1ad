/** Connects a proxy to what other processes know of its jobs and limits. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Location } from "../db/location.ts";
import { causeOf, UserError } from "../errors.ts";
import { within } from "../http/deadline.ts";
import { Jobs } from "../jobs/jobs.ts";
import { jobLogAt } from "../jobs/log.ts";
import { SharedLimits } from "../jobs/shared_limits.ts";
import type { Policy } from "../policy/policy.ts";
import { RateLimit } from "../rate_limit.ts";

/** A stop, and another proxy's counts, must arrive within a second. */
const SYNC_MS = 250;
const SILENCE_MS = 10_000;
const CLOSE_MS = 3000;

export interface OpenJobs extends AsyncDisposable {
  jobs: Jobs;
  limits: RateLimit;
}

/** `run` makes all requests one job. A server's few small queries are asynchronous, so they need no thread. */
export async function openJobs(
  location: Location,
  policies: Policy[],
  run: { task?: string } | undefined,
  warn: (text: string) => void,
): Promise<OpenJobs> {
  await using stack = new AsyncDisposableStack();
  const sql = location.databaseUrl
    ? stack.use(await (await import("../db/database.ts")).openDatabase(location, SILENCE_MS)).sql
    : undefined;
  const jobs = new Jobs(jobLogAt(location, sql));
  const shared = sql && new SharedLimits(sql);
  try {
    if (run) await jobs.beginRun(policies[0].agent, run.task);
    await jobs.serve(policies);
    await shared?.sync();
  } catch (error) {
    throw error instanceof UserError ? error : new UserError(`Cannot keep the jobs: ${causeOf(error)}.`);
  }

  const behind = (error: unknown): void => warn(`Jobs and limits are not being kept up to date: ${causeOf(error)}.`);
  const closing = new AbortController();
  const repeat = async (sync: () => Promise<void>): Promise<void> => {
    while (await sleep(SYNC_MS, true, { signal: closing.signal }).catch(() => false)) await sync().catch(behind);
  };
  repeat(() => jobs.sync());
  const counting = shared && repeat(() => shared.sync());
  stack.defer(async () => {
    closing.abort();
    await within(CLOSE_MS, Promise.all([jobs.close(), counting?.then(() => shared!.sync())])).catch(behind);
  });
  const opened = stack.move();
  return { jobs, limits: shared ?? new RateLimit(), [Symbol.asyncDispose]: () => opened.disposeAsync() };
}
