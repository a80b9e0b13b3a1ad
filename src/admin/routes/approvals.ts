import { z } from "zod";
import { answerApproval, getApproval, pendingApprovals } from "../../people/approvals.ts";
import { notFound, NOTHING, type Route, route, sees } from "../route.ts";

const approval = z.looseObject({
  id: z.guid(),
  kind: z.enum(["ask", "appeal"]),
  state: z.enum(["pending", "approved", "rejected"]),
  agent: z.string(),
  method: z.string(),
  url: z.string(),
  justification: z.string().optional(),
  rule: z.string().optional(),
});

function answering(verb: string, state: "approved" | "rejected", summary: string): Route {
  return route({
    method: "POST",
    path: `/api/approvals/:id/${verb}`,
    summary,
    role: "reviewer",
    input: z.strictObject({ id: z.guid("an approval's id") }),
    output: approval,
    async answer({ id }, { backend, person }) {
      const { sql } = await backend.log();
      const found = await getApproval(sql, id);
      if (!found || !sees(person, found.agent)) notFound("approval");
      return await answerApproval(sql, id, state, person.name);
    },
  });
}

export const APPROVAL_ROUTES = [
  route({
    method: "GET",
    path: "/api/approvals",
    summary: "The requests that wait for a person, oldest first",
    role: "viewer",
    input: NOTHING,
    output: z.object({ approvals: z.array(approval) }),
    answer: async (_, { backend, person }) => ({
      approvals: (await pendingApprovals((await backend.log()).sql)).filter(({ agent }) => sees(person, agent)),
    }),
  }),
  answering("approve", "approved", "Let the request through once"),
  answering("reject", "rejected", "Refuse the request"),
];
