import * as z from "zod";
import { type JobSummary, listJobs, summariesOf } from "../../jobs/list.ts";
import { changeJob, findJob, newJob, parseLife } from "../../jobs/manage.ts";
import { recordChange } from "../../people/changes.ts";
import type { Role } from "../../people/roles.ts";
import { filterSchema } from "../../traffic/filter.ts";
import { freshLog } from "../backend.ts";
import { ApiError, type Call, idOf, notFound, type Route, route, sees } from "../route.ts";
import { timelineOf } from "../timeline.ts";

const MAX_JOBS = 1000;
const TIMELINE_REQUESTS = 10_000;

const id = idOf("a job");
const job = z.looseObject({
  id: z.string(),
  agent: z.string(),
  task: z.string().optional(),
  state: z.enum(["open", "confined", "stopped", "ended", "expired"]),
  requests: z.int(),
  denials: z.int(),
  dollars: z.number(),
});

async function jobFor(given: string, { backend, person }: Call): Promise<JobSummary> {
  const log = await backend.jobs();
  const found = await findJob(log, given);
  if (!found || !sees(person, found.state.begun!.agent)) notFound("job");
  return (await summariesOf(log, await freshLog(backend), [found.id]))[0];
}

function changing(change: "stop" | "reset", role: Role, summary: string): Route {
  return route({
    method: "POST",
    path: `/api/jobs/:id/${change}`,
    summary,
    role,
    input: z.strictObject({ id }),
    output: job,
    async answer({ id }, call) {
      const { id: whole, agent } = await jobFor(id, call);
      await changeJob(await call.backend.jobs(), whole, change);
      await recordChange((await call.backend.log()).sql, call.person.name, `${change} job`, whole, agent);
      return await jobFor(whole, call);
    },
  });
}

export const JOB_ROUTES = [
  route({
    method: "GET",
    path: "/api/jobs",
    summary: "The jobs that were at work last, newest first",
    role: "viewer",
    input: filterSchema.pick({ limit: true }).strict(),
    output: z.object({ jobs: z.array(job) }),
    async answer({ limit = 50 }, { backend, person }) {
      const jobs = await listJobs(
        await backend.jobs(),
        await freshLog(backend),
        Math.min(limit, MAX_JOBS),
        person.agents,
      );
      return { jobs: jobs.reverse() };
    },
  }),
  route({
    method: "POST",
    path: "/api/jobs",
    summary: "Make a job, and a token that logs in as its agent and it",
    role: "admin",
    input: z.strictObject({
      agent: z.string("an agent's name").min(1, "an agent's name"),
      task: z.string("text").optional(),
      expires: z.string("a time such as 30m or 2h").optional(),
    }),
    output: z.object({ id: z.string(), agent: z.string(), token: z.string(), expires: z.iso.datetime() }),
    async answer({ agent, task, expires }, { backend, person }) {
      if (!sees(person, agent)) throw new ApiError(403, "forbidden", "agent must be one of yours.", "agent");
      const made = await newJob(await backend.jobs(), agent, task, expires ? parseLife(expires) : undefined);
      await recordChange((await backend.log()).sql, person.name, "make job", made.id, agent);
      return made;
    },
  }),
  route({
    method: "GET",
    path: "/api/jobs/:id",
    summary: "One job",
    role: "viewer",
    input: z.strictObject({ id }),
    output: job,
    answer: ({ id }, call) => jobFor(id, call),
  }),
  route({
    method: "GET",
    path: "/api/jobs/:id/timeline",
    summary: "A job's last 10,000 requests, oldest first, with those that follow each other and are alike folded",
    role: "viewer",
    input: z.strictObject({ id }),
    output: z.object({ steps: z.array(z.looseObject({ kind: z.string(), count: z.int() })) }),
    async answer({ id }, call) {
      const [{ sql }, log] = [await call.backend.log(), await call.backend.jobs()];
      return { steps: await timelineOf(sql, log, await jobFor(id, call), TIMELINE_REQUESTS) };
    },
  }),
  changing("stop", "reviewer", "Refuse all of a job's requests, and cut its streams"),
  changing("reset", "admin", "Lift a job's stop, its confinement and its counts"),
];
