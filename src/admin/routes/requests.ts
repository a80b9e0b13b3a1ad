import { streamSSE } from "hono/streaming";
import * as z from "zod";
import type { AuditRecord } from "../../audit/record.ts";
import { evidence } from "../../decide/judge/evidence.ts";
import { ruleFor } from "../../people/appeals.ts";
import { labelAs } from "../../people/labels.ts";
import { ACTIONS, CODES, DECIDERS } from "../../policy/decision.ts";
import { suggestedTest } from "../../policy/suggest.ts";
import { filterSchema, searchSchema } from "../../traffic/filter.ts";
import { followRecords, getRecord, newestRecords } from "../../traffic/queries.ts";
import { loggedAgents, statsOf } from "../../traffic/stats.ts";
import { freshLog } from "../backend.ts";
import { heldRequests } from "../held.ts";
import { type Call, idOf, notFound, NOTHING, route, sees } from "../route.ts";

const MAX_PAGE = 1000;
/** How soon a stream ends once its login has. */
const RECHECK_MS = 1000;

const id = idOf("a request");
const label = z.enum(["allow", "deny"], "allow, deny or null").nullable();
const summary = z.looseObject({
  id: z.guid(),
  time: z.iso.datetime(),
  agent: z.string(),
  method: z.string(),
  url: z.string(),
  decision: z.enum(ACTIONS),
  decided_by: z.enum(DECIDERS),
  code: z.enum(CODES),
  reason: z.string(),
  rule: z.string().optional(),
  status: z.int().nullable(),
  duration_ms: z.number().nullable(),
  label,
});

async function recordFor(id: string, { backend, person }: Call): Promise<AuditRecord> {
  const record = await getRecord(await freshLog(backend), id);
  return record && sees(person, record.agent) ? record : notFound("request");
}

export const REQUEST_ROUTES = [
  route({
    method: "GET",
    path: "/api/requests",
    summary: "List requests, newest first; `ask` gives those that wait. A page may be empty while `next` is not null",
    role: "viewer",
    input: searchSchema.extend({ cursor: z.guid("the next of an earlier answer").optional() }).strict(),
    output: z.object({ requests: z.array(summary), next: z.string().nullable() }),
    async answer({ cursor, limit = 50, ...filter }, { backend, person: { agents } }) {
      const size = Math.min(limit, MAX_PAGE);
      const sql = await freshLog(backend);
      if (filter.decision === "ask") return { requests: await heldRequests(sql, { ...filter, agents }), next: null };
      const { records, next } = await newestRecords(sql, { ...filter, agents }, size, cursor);
      return { requests: records, next };
    },
  }),
  route({
    method: "GET",
    path: "/api/requests/stream",
    summary:
      "Follow requests as they are logged: a `ready` event, then a `request` event for each. With `updates`, one comes again when it ends",
    role: "viewer",
    input: searchSchema.omit({ limit: true }).extend({ updates: z.stringbool("true or false").optional() }).strict(),
    output: "text/event-stream",
    async answer({ updates, ...filter }, { backend, context, logins, person: { agents } }) {
      await freshLog(backend);
      const { sql, load } = await backend.log();
      return streamSSE(context, async (stream) => {
        let ready = false;
        let checked = performance.now();
        for await (const page of followRecords(sql, { ...filter, agents, limit: 0 }, "summary", load, updates)) {
          if (stream.aborted) return;
          if (performance.now() - checked > RECHECK_MS) {
            if (!await logins.identify(context)) return;
            checked = performance.now();
          }
          if (!ready) await stream.writeSSE({ event: "ready", data: "{}" });
          ready = true;
          for (const record of page) await stream.writeSSE({ event: "request", data: JSON.stringify(record) });
        }
      });
    },
  }),
  route({
    method: "GET",
    path: "/api/requests/:id",
    summary: "One request in full, with what the judge saw, and as a policy's test and rule",
    role: "viewer",
    input: z.strictObject({ id }),
    output: summary.extend({
      headers: z.array(z.tuple([z.string(), z.string()])),
      body: z.string().optional(),
      judge_saw: z.array(z.looseObject({})).nullable(),
      as_test: z.string(),
      as_rule: z.string(),
    }),
    async answer({ id }, call) {
      const record = await recordFor(id, call);
      const { body = "" } = record;
      return {
        ...record,
        judge_saw: record.judge ? evidence(record, body).map((message) => JSON.parse(message)) : null,
        as_test: suggestedTest(record, record.label ?? (record.answer ?? record).decision),
        as_rule: await ruleFor(record),
      };
    },
  }),
  route({
    method: "PUT",
    path: "/api/requests/:id/label",
    summary: "Record what the right decision was; null removes the label",
    role: "reviewer",
    input: z.strictObject({ id, label }),
    output: summary,
    async answer({ id, label }, call) {
      const record = await recordFor(id, call);
      return await labelAs((await call.backend.log()).sql, record.id, label, call.person.name);
    },
  }),
  route({
    method: "GET",
    path: "/api/stats/agents",
    summary: "The names of the agents that have logged a request",
    role: "viewer",
    input: NOTHING,
    output: z.object({ agents: z.array(z.string()) }),
    answer: async (_, { backend, person }) => ({
      agents: (await loggedAgents(await freshLog(backend))).filter((agent) => sees(person, agent)),
    }),
  }),
  route({
    method: "GET",
    path: "/api/stats",
    summary: "Statistics for each agent, as `crabtrap stats` gives them",
    role: "viewer",
    input: filterSchema.pick({ since: true, until: true, agent: true, job: true }).strict(),
    output: z.looseObject({
      requests: z.int(),
      agents: z.array(z.looseObject({ agent: z.string() })),
      bucket_ms: z.int(),
      buckets: z.array(z.object({ time: z.string(), requests: z.int(), denied: z.int() })),
    }),
    answer: async (scope, { backend, person: { agents } }) =>
      await statsOf({ sql: await freshLog(backend) }, { ...scope, agents }),
  }),
];
