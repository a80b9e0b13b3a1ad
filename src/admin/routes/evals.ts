import * as z from "zod";
import { UserError } from "../../errors.ts";
import { createRun, markStopped, runKept } from "../../eval/keep.ts";
import { CHANGES } from "../../eval/result.ts";
import { type FullRun, getRun, listRuns, type Run, runResults } from "../../eval/runs.ts";
import { recordChange } from "../../people/changes.ts";
import { ACTIONS } from "../../policy/decision.ts";
import { parsePolicy, type Policy } from "../../policy/policy.ts";
import { filterSchema } from "../../traffic/filter.ts";
import { loggedTraffic } from "../../traffic/log.ts";
import type { Traffic } from "../../traffic/traffic.ts";
import { freshLog } from "../backend.ts";
import { ApiError, type Call, notFound, NOTHING, route, sees } from "../route.ts";

const MAX_AT_ONCE = 2;

const id = z.coerce.number("a run's number").int("a run's number").min(1, "a run's number").max(
  2 ** 31 - 1,
  "a run's number",
);
const run = z.looseObject({
  id: z.int(),
  status: z.enum(["running", "done", "stopped", "failed"]),
  total: z.int(),
  done: z.int(),
});

const agentOf = ({ about }: Run): string | undefined => (about.chosen as { agent?: string }).agent;

async function runFor(id: number, { backend, person }: Call): Promise<FullRun> {
  const found = await getRun((await backend.log()).sql, id);
  return found && sees(person, agentOf(found)) ? found : notFound("eval run");
}

function readDraft(text: string): Policy {
  try {
    return parsePolicy(text, "draft.yaml");
  } catch (error) {
    throw error instanceof UserError ? new ApiError(400, "bad_parameter", error.message, "draft") : error;
  }
}

async function soleAgent(traffic: Traffic): Promise<string | undefined> {
  const agents = await traffic.agents();
  if (agents.length <= 1) return agents[0];
  throw new ApiError(
    400,
    "bad_parameter",
    `The traffic is of several agents. Choose one: ${agents.join(", ")}.`,
    "agent",
  );
}

export const EVAL_ROUTES = [
  route({
    method: "GET",
    path: "/api/evals",
    summary: "List eval runs, newest first",
    role: "viewer",
    input: NOTHING,
    output: z.object({ runs: z.array(run) }),
    answer: async (_, { backend, person }) => ({
      runs: (await listRuns((await backend.log()).sql)).filter((run) => sees(person, agentOf(run))),
    }),
  }),
  route({
    method: "POST",
    path: "/api/evals",
    summary: "Start to replay logged traffic against a draft",
    role: "admin",
    input: filterSchema.pick({ since: true, until: true, agent: true })
      .extend({ draft: z.string("a policy, as YAML text"), rejudge: z.boolean("true or false").optional() }).strict(),
    output: z.object({ id: z.int() }),
    async answer({ draft: text, rejudge, ...filter }, { backend, person }) {
      const draft = readDraft(text);
      const [sql, judge] = [await freshLog(backend), await backend.judge()];
      if (rejudge && !judge) {
        throw new ApiError(400, "bad_parameter", "rejudge needs a judge, and there is none.", "rejudge");
      }
      filter.agent ??= draft.agentWritten
        ? draft.agent
        : await soleAgent(loggedTraffic(sql, { ...filter, agents: person.agents }));
      if (!sees(person, filter.agent)) {
        throw new ApiError(403, "forbidden", `agent must be one of yours: ${person.agents!.join(", ")}.`, "agent");
      }
      if (backend.evals.size >= MAX_AT_ONCE) {
        throw new ApiError(429, "busy", `${MAX_AT_ONCE} evals are running already.`);
      }
      const id = await createRun(sql, { draft }, filter);
      await recordChange(sql, person.name, "start eval", `${id}`, filter.agent);
      const { signal } = backend.evals.getOrInsert(id, new AbortController());
      // The run itself keeps its failure.
      runKept(sql, id, { draft, traffic: loggedTraffic(sql, filter), judge, rejudge, signal })
        .catch(() => {}).finally(() => backend.evals.delete(id));
      return { id };
    },
  }),
  route({
    method: "GET",
    path: "/api/evals/:id",
    summary: "One run, with its progress and its summary",
    role: "viewer",
    input: z.strictObject({ id }),
    output: run,
    answer: ({ id }, call) => runFor(id, call),
  }),
  route({
    method: "POST",
    path: "/api/evals/:id/cancel",
    summary: "Stop a run that this proxy started",
    role: "admin",
    input: z.strictObject({ id }),
    output: NOTHING,
    async answer({ id }, call) {
      const found = await runFor(id, call);
      const running = call.backend.evals.get(id);
      if (found.status === "running" && !running) {
        throw new ApiError(409, "elsewhere", "Another process started this run, and only it can stop it.");
      }
      if (!running) return {};
      await recordChange((await call.backend.log()).sql, call.person.name, "cancel eval", `${id}`, agentOf(found));
      running.abort(new Error("it was cancelled"));
      await markStopped((await call.backend.log()).sql, id, "it was cancelled");
      return {};
    },
  }),
  route({
    method: "GET",
    path: "/api/evals/:id/results",
    summary: "A slice of a run's results. A page may be empty while `next` is not null",
    role: "viewer",
    input: filterSchema.pick({ method: true, url: true, limit: true }).extend({
      id,
      original: z.enum(ACTIONS, "allow, deny or ask").optional(),
      agreement: z.enum(["same", "changed"], "same or changed").optional(),
      change: z.enum(CHANGES, `one of ${CHANGES.join(", ")}`).optional(),
      endpoint: z.string("text").optional(),
      cursor: z.string().regex(/^\d{1,9}\.\d{1,9}$/, "the next of an earlier answer").optional(),
    }).strict(),
    output: z.object({
      results: z.array(z.looseObject({ method: z.string(), url: z.string(), change: z.string() })),
      next: z.string().nullable(),
    }),
    async answer({ id, cursor, limit = 100, ...slice }, call) {
      await runFor(id, call);
      return await runResults((await call.backend.log()).sql, id, slice, cursor, Math.min(limit, 1000));
    },
  }),
];
