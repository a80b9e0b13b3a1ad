import * as z from "zod";
import { recordChange } from "../../people/changes.ts";
import { metricsText } from "../metrics.ts";
import { NOTHING, route, sees } from "../route.ts";

const agents = z.object({
  agents: z.array(
    z.looseObject({
      agent: z.string(),
      file: z.string(),
      text: z.string(),
      rules: z.array(z.object({ action: z.string(), name: z.string() })),
    }),
  ),
});

export const PROXY_ROUTES = [
  route({
    method: "GET",
    path: "/api/agents",
    summary: "The agents, with the policies that are loaded",
    role: "viewer",
    input: NOTHING,
    output: agents,
    answer: async (_, { backend, person }) => ({
      agents: (await backend.proxy.agents()).filter(({ agent }) => sees(person, agent)),
    }),
  }),
  route({
    method: "POST",
    path: "/api/reload",
    summary: "Load the policies again from disk, as SIGHUP does. If any is bad, nothing changes",
    role: "admin",
    allAgents: true,
    input: NOTHING,
    output: agents,
    async answer(_, { backend, person }) {
      // A reload that cannot be logged is not made, and one that is refused is not logged.
      await (await backend.log()).sql.begin(async (sql) => {
        await recordChange(sql, person.name, "reload", "policies");
        await backend.proxy.reload();
      });
      return { agents: await backend.proxy.agents() };
    },
  }),
  route({
    method: "GET",
    path: "/metrics",
    summary: "Metrics for Prometheus",
    role: "viewer",
    input: NOTHING,
    output: "text/plain",
    async answer(_, { backend, context, person }) {
      const state = await backend.proxy.state();
      const seen = <T>(byAgent: Map<string, T>): Map<string, T> =>
        new Map([...byAgent].filter(([agent]) => sees(person, agent)));
      const text = metricsText({ ...state, counts: seen(state.counts), refusedLogins: seen(state.refusedLogins) });
      return context.text(text, 200, {
        "Content-Type": "text/plain; version=0.0.4; charset=utf-8",
      });
    },
  }),
];
