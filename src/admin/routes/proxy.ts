import { z } from "zod";
import { metricsText } from "../metrics.ts";
import { NOTHING, route } from "../route.ts";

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
    input: NOTHING,
    output: agents,
    answer: async (_, { backend }) => ({ agents: await backend.proxy.agents() }),
  }),
  route({
    method: "POST",
    path: "/api/reload",
    summary: "Load the policies again from disk, as SIGHUP does. If any is bad, nothing changes",
    input: NOTHING,
    output: agents,
    async answer(_, { backend }) {
      await backend.proxy.reload();
      return { agents: await backend.proxy.agents() };
    },
  }),
  route({
    method: "GET",
    path: "/metrics",
    summary: "Metrics for Prometheus",
    input: NOTHING,
    output: "text/plain",
    answer: async (_, { backend, context }) =>
      context.text(metricsText(await backend.proxy.state()), 200, {
        "Content-Type": "text/plain; version=0.0.4; charset=utf-8",
      }),
  }),
];
