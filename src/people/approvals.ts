/** Requests that wait for a person. An answer covers one agent, method, URL and body, and is given to one request. */
import type { Row, Sql } from "postgres";
import { z } from "zod";
import { reconnecting } from "../db/database.ts";
import { UserError } from "../errors.ts";
import type { KeptBody } from "../request/body.ts";
import type { ShownHead } from "../request/view.ts";
import { recordChange } from "./changes.ts";

const PENDING_FOR = "1 day";
const ANSWERED_FOR = "1 hour";
const MAX_PENDING_PER_AGENT = 100;

/** What a person is asked about. All of it is redacted. */
export interface Question extends ShownHead, KeptBody {
  id: string;
  kind: "ask" | "appeal";
  agent: string;
  reason: string;
  /** The agent's own words. */
  justification?: string;
  /** An allow rule for such requests, as YAML. */
  rule?: string;
}

export interface Approval extends Question {
  state: "pending" | "approved" | "rejected";
  created_at: string;
  expires_at: string;
  decided_by: string | null;
}

function approvalOf({ summary, state, created_at, expires_at, decided_by }: Row): Approval {
  return {
    ...JSON.parse(summary),
    state,
    created_at: created_at.toISOString(),
    expires_at: expires_at.toISOString(),
    decided_by: JSON.parse(decided_by),
  };
}

/** Oldest first. */
export async function pendingApprovals(sql: Sql): Promise<Approval[]> {
  return (await reconnecting(() =>
    sql`select * from crabtrap.approvals where not closed and state = 'pending' and expires_at > now() order by id`
  )).map(approvalOf);
}

export async function getApproval(sql: Sql, id: string): Promise<Approval | undefined> {
  const [row] = await reconnecting(() => sql`select * from crabtrap.approvals where id = ${id}`);
  return row && approvalOf(row);
}

/** Returns the id of the approval that is open for this digest, which may be an earlier one. */
export async function askPerson(sql: Sql, digest: string, question: Question): Promise<string> {
  const agent = JSON.stringify(question.agent);
  await reconnecting(() => sql`update crabtrap.approvals set closed = true where not closed and expires_at <= now()`);
  const [added] = await reconnecting(() =>
    sql`
    insert into crabtrap.approvals (id, digest, agent, summary, expires_at)
    select ${question.id}::uuid, ${digest}::text, ${agent}::text, ${
      JSON.stringify(question)
    }::text, now() + ${PENDING_FOR}::text::interval
    where (select count(*) from crabtrap.approvals where not closed and agent = ${agent}) < ${MAX_PENDING_PER_AGENT}::int
    on conflict do nothing returning id`
  );
  const [open] = added
    ? [added]
    : await reconnecting(() => sql`select id from crabtrap.approvals where not closed and digest = ${digest}`);
  if (open) return open.id;
  if (await getApproval(sql, question.id)) throw new UserError("A person has been asked about this request already.");
  throw new UserError(`${MAX_PENDING_PER_AGENT} of this agent's requests wait for a person already.`);
}

/** Takes a person's answer, if there is one. It is one statement, so of several proxies only one gets it. */
export async function takeReply(sql: Sql, digest: string): Promise<Approval | undefined> {
  const [row] = await reconnecting(() =>
    sql`
    update crabtrap.approvals set closed = true
    where digest = ${digest} and not closed and state <> 'pending' and expires_at > now() returning *`
  );
  return row && approvalOf(row);
}

export async function answerApproval(
  sql: Sql,
  id: string,
  state: "approved" | "rejected",
  by: string,
): Promise<Approval> {
  if (!z.guid().safeParse(id).success) {
    throw new UserError(`${JSON.stringify(id)} is not an approval's id. See crabtrap approvals.`);
  }
  const answered = await reconnecting(() =>
    sql.begin(async (sql) => {
      const [row] = await sql`
        update crabtrap.approvals
        set state = ${state}, decided_by = ${JSON.stringify(by)}, expires_at = now() + ${ANSWERED_FOR}::text::interval
        where id = ${id} and state = 'pending' and expires_at > now() returning *`;
      if (row) await recordChange(sql, by, state === "approved" ? "approve" : "reject", id, JSON.parse(row.agent));
      return row;
    })
  );
  if (answered) return approvalOf(answered);
  const known = await getApproval(sql, id);
  if (!known) throw new UserError(`No approval has the id ${id}.`);
  throw new UserError(
    known.state === "pending"
      ? "That approval has expired."
      : `That request was ${known.state} by ${known.decided_by} already.`,
  );
}
