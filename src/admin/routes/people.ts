import * as z from "zod";
import { listChanges } from "../../people/changes.ts";
import { ROLES } from "../../people/roles.ts";
import { endSessionsOf, listSessions } from "../../people/sessions.ts";
import { filterSchema } from "../../traffic/filter.ts";
import { NOTHING, route } from "../route.ts";

const MAX_CHANGES = 10_000;

export const PEOPLE_ROUTES = [
  route({
    method: "GET",
    path: "/api/me",
    summary: "Who is logged in",
    role: "viewer",
    input: NOTHING,
    output: z.object({ name: z.string(), role: z.enum(ROLES), agents: z.array(z.string()).optional() }),
    answer: (_, { person }) => Promise.resolve(person),
  }),
  route({
    method: "POST",
    path: "/api/logout",
    summary: "End the browser's session",
    role: "viewer",
    input: NOTHING,
    output: NOTHING,
    answer: (_, { context, logins }) => logins.end(context).then(() => ({})),
  }),
  route({
    method: "GET",
    path: "/api/logins",
    summary: "The browsers that are logged in, by a user's token or single sign-on",
    role: "admin",
    allAgents: true,
    input: NOTHING,
    output: z.object({
      logins: z.array(z.looseObject({ name: z.string(), role: z.enum(ROLES), expires_at: z.string() })),
    }),
    answer: async (_, { backend }) => ({ logins: await listSessions((await backend.log()).sql) }),
  }),
  route({
    method: "POST",
    path: "/api/logins/end",
    summary: "End all of a person's logins at once",
    role: "admin",
    allAgents: true,
    input: z.strictObject({ name: z.string("a person's name") }),
    output: z.object({ ended: z.int() }),
    answer: async ({ name }, { backend, person }) => ({
      ended: await endSessionsOf((await backend.log()).sql, name, person.name),
    }),
  }),
  route({
    method: "GET",
    path: "/api/changes",
    summary: "What people changed, newest first",
    role: "admin",
    allAgents: true,
    input: filterSchema.pick({ limit: true }).strict(),
    output: z.object({
      changes: z.array(z.looseObject({ time: z.string(), by: z.string(), action: z.string(), subject: z.string() })),
    }),
    answer: async ({ limit = 50 }, { backend }) => ({
      changes: await listChanges((await backend.log()).sql, Math.min(limit, MAX_CHANGES)),
    }),
  }),
];
