import * as z from "zod";
import { decodedBody } from "../../people/approval_text.ts";
import { answerApproval, type Approval, getApproval, pendingApprovals } from "../../people/approvals.ts";
import { type Call, idOf, notFound, type Route, route, sees } from "../route.ts";

const id = idOf("an approval");
const approval = z.looseObject({
  id: z.guid(),
  kind: z.enum(["ask", "appeal"]),
  state: z.enum(["pending", "approved", "rejected"]),
  agent: z.string(),
  method: z.string(),
  url: z.string(),
  body: z.string().optional(),
  justification: z.string().optional(),
  rule: z.string().optional(),
  expires_at: z.iso.datetime(),
  taken_at: z.iso.datetime().nullable(),
});

async function approvalFor(id: string, { backend, person }: Call, withBody?: boolean): Promise<Approval> {
  const found = await getApproval((await backend.log()).sql, id, withBody);
  return found && sees(person, found.agent) ? found : notFound("approval");
}

function answering(verb: string, state: "approved" | "rejected", summary: string): Route {
  return route({
    method: "POST",
    path: `/api/approvals/:id/${verb}`,
    summary,
    role: "reviewer",
    input: z.strictObject({ id }),
    output: approval,
    async answer({ id }, call) {
      const { id: whole, body } = await approvalFor(id, call, true);
      return { ...await answerApproval((await call.backend.log()).sql, whole, state, call.person.name), body };
    },
  });
}

export const APPROVAL_ROUTES = [
  route({
    method: "GET",
    path: "/api/approvals",
    summary: "The requests that wait for a person, oldest first, with their whole bodies unless `bodies` is false",
    role: "viewer",
    input: z.strictObject({ bodies: z.stringbool("true or false").optional() }),
    output: z.object({ approvals: z.array(approval) }),
    async answer({ bodies }, { backend, person }) {
      const pending = await pendingApprovals((await backend.log()).sql, bodies ?? true);
      return { approvals: pending.filter(({ agent }) => sees(person, agent)) };
    },
  }),
  route({
    method: "GET",
    path: "/api/approvals/:id",
    summary: "One approval. Until it is used or expires it has its whole body, and that with its base64 as text",
    role: "viewer",
    input: z.strictObject({ id, body: z.stringbool("true or false").optional() }),
    output: approval.extend({ decoded_body: z.string().optional() }),
    async answer({ id, body = true }, call) {
      const found = await approvalFor(id, call, body);
      return { ...found, decoded_body: decodedBody(found.body) };
    },
  }),
  answering("approve", "approved", "Let the request through once. If `taken_at` is null, the agent must try again"),
  answering("reject", "rejected", "Refuse the request"),
];
