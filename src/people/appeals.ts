import type { Sql } from "postgres";
import type { AuditRecord } from "../audit/record.ts";
import { proposeForRecord } from "../decide/propose.ts";
import { UserError } from "../errors.ts";
import { changeText } from "../policy/change.ts";
import { parsePolicy } from "../policy/policy.ts";
import { getDenial } from "../traffic/last_denial.ts";
import { askPerson } from "./approvals.ts";

/** Puts a denied request before a person, as the same kind of approval that an `ask` rule makes. Returns its id. */
export async function appeal(sql: Sql, agent: string, given: string, justification: string): Promise<string> {
  const record = await getDenial(sql, given);
  if (record?.agent !== agent) {
    throw new UserError("This agent has no denied request with that id. A new one can take a second to be logged.");
  }
  const { id, job, method, url, headers, body, body_partial, reason, digest } = record;
  if (!digest) {
    throw new UserError("Only a denial that offers an appeal can have one. One by a rule or a guard never does.");
  }
  return await askPerson(sql, digest, {
    id,
    kind: "appeal",
    agent,
    job,
    method,
    url,
    headers,
    body,
    body_partial,
    reason,
    justification,
    rule: await ruleFor(record),
  });
}

/** An entry for a policy's `allow` that takes this request, and for MCP or GraphQL only its tool or operation. */
export async function ruleFor(record: AuditRecord): Promise<string> {
  const { change } = await proposeForRecord({ ...record, facts: undefined }, parsePolicy("", "agent.yaml"));
  return change?.allow ? changeText({ allow: change.allow }).replace(/^allow:\n|^ {2}/gm, "") : "";
}
