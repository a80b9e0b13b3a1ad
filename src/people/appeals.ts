import type { Sql } from "postgres";
import type { AuditRecord } from "../audit/record.ts";
import { UserError } from "../errors.ts";
import { suggestedRule } from "../policy/suggest.ts";
import { operationOf } from "../request/endpoint.ts";
import { isWebSocket } from "../request/view.ts";
import { getRecord } from "../traffic/queries.ts";
import { askPerson } from "./approvals.ts";

/** Puts a denied request before a person, as the same kind of approval that an `ask` rule makes. Returns its id. */
export async function appeal(sql: Sql, agent: string, given: string, justification: string): Promise<string> {
  const record = await getRecord(sql, given);
  if (record?.agent !== agent) {
    throw new UserError("This agent has no request with that id. A new one can take a second to be logged.");
  }
  const { id, method, url, headers, body, body_partial, reason, digest } = record;
  if (!digest) {
    throw new UserError("Only a denial that offers an appeal can have one. One by a rule or a guard never does.");
  }
  return await askPerson(sql, digest, {
    id,
    kind: "appeal",
    agent,
    method,
    url,
    headers,
    body,
    body_partial,
    reason,
    justification,
    rule: ruleFor(record),
  });
}

/** An entry for a policy's `allow` that takes this request, and for MCP or GraphQL only its tool or operation. */
export function ruleFor({ method, url, headers, body }: AuditRecord): string {
  return `- ${
    suggestedRule(isWebSocket(method, headers) ? "WEBSOCKET" : method, url, { when: operationOf(body)?.when })
  }\n`;
}
