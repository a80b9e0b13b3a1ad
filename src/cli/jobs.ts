/** `jobs`, and its `new`, `stop` and `reset`. */
import type { Settings } from "../app/settings.ts";
import { openAuditReader } from "../audit/reader.ts";
import { type Database, openDatabase, reconnecting } from "../db/database.ts";
import { UserError } from "../errors.ts";
import { type JobSummary, listJobs } from "../jobs/list.ts";
import { jobLogAt } from "../jobs/log.ts";
import { changeJob, findJob, newJob, parseLife } from "../jobs/manage.ts";
import { standingJobId } from "../jobs/state.ts";
import { recordChange } from "../people/changes.ts";
import { shortId } from "../short_id.ts";
import { counted, money, number, shortened } from "../text.ts";
import { parseFilter } from "../traffic/filter.ts";
import { jsonLine, notice, print, printable } from "./output.ts";
import { localUser } from "./settings.ts";

type Options = Settings & { format: "text" | "json" };

export async function list(options: Options & { agent?: string; limit?: string }): Promise<void> {
  const { limit = 50 } = parseFilter({ limit: options.limit }, "--");
  await using reader = await openAuditReader(options, notice);
  const agents = options.agent === undefined ? undefined : [options.agent];
  const jobs = await listJobs(jobLogAt(options, reader.sql), reader.sql, limit, agents);
  for (const job of jobs) await print(options.format === "json" ? jsonLine(job) : printable(described(job)));
  if (jobs.length === 0) notice("There are no jobs.");
}

function described({ id, time, state, agent, kind, task, requests, denials, dollars, ...spent }: JobSummary): string {
  const tokens = spent.input_tokens + spent.output_tokens;
  const counts = [
    counted(requests, "request"),
    `${number(denials)} denied`,
    ...tokens > 0 ? [counted(tokens, "token")] : [],
    ...dollars > 0 ? [money(dollars)] : [],
  ];
  const about = kind === "standing" ? "(standing)" : shortened(task ?? "", 100);
  return `${shortId(id)}  ${time.slice(0, 19)}Z  ${state.padEnd(8)}  ${agent}  ${counts.join(", ")}  ${about}`
    .trimEnd();
}

export async function make(options: Options & { agent: string; task?: string; expires?: string }): Promise<void> {
  const lifeMs = options.expires === undefined ? undefined : parseLife(options.expires);
  await using server = await openServer(options);
  const log = jobLogAt(options, server?.sql);
  const job = await newJob(log, options.agent, options.task, lifeMs);
  if (!await findJob(log, standingJobId(options.agent))) {
    notice(`No serve here has had an agent named ${options.agent} yet. Check the name, and --home or --database-url.`);
  }
  if (options.format === "json") await print(jsonLine(job));
  else {
    for (const name of ["id", "token", "expires"] as const) await print(`${`${name}:`.padEnd(9)}${job[name]}`);
    notice("The token is shown only now. Give it to the agent as CRABTRAP_AGENT_TOKEN, for: crabtrap env");
  }
  await logChange(options, server, "make job", job.id, options.agent);
}

const changing = (change: "stop" | "reset", done: string) => async (settings: Settings, [given]: string[]) => {
  await using server = await openServer(settings);
  const log = jobLogAt(settings, server?.sql);
  const job = await findJob(log, given);
  if (!job) throw new UserError(`There is no job ${JSON.stringify(given)}. See them with: crabtrap jobs`);
  const { agent } = job.state.begun!;
  await changeJob(log, job.id, change);
  await print(printable(`${done} the job ${shortId(job.id)} of ${agent}.`));
  await logChange(settings, server, `${change} job`, job.id, agent);
};

export const stop = changing("stop", "Stopped");
export const reset = changing("reset", "Reset");

function openServer(settings: Settings): Promise<Database> | undefined {
  return settings.databaseUrl ? openDatabase(settings) : undefined;
}

/** Called last, since the embedded database is slow to start. */
async function logChange(
  settings: Settings,
  server: Database | undefined,
  action: string,
  id: string,
  agent: string,
): Promise<void> {
  await using embedded = server ? undefined : await openDatabase(settings);
  await reconnecting(() => recordChange((server ?? embedded)!.sql, localUser(), action, id, agent));
}
