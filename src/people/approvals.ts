/** Requests that wait for a person. A reply covers one agent's one request, and is given to one try of it. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Row, Sql } from "postgres";
import { newId } from "../audit/id.ts";
import { reconnecting } from "../db/database.ts";
import { UserError } from "../errors.ts";
import type { KeptBody } from "../request/body.ts";
import type { ShownHead } from "../request/view.ts";
import { wholeId } from "../short_id.ts";
import { ANSWERED_MS, POLL_MS } from "./approval_store.ts";
import { recordChange } from "./changes.ts";

const PENDING_FOR = "1 day";
const ANSWERED_FOR = `${ANSWERED_MS} milliseconds`;
const MAX_PENDING_PER_AGENT = 100;
const MAX_MIB_PER_AGENT = 64;
/** How many of its polls a held request is given to take a reply. */
const POLLS_TO_TAKE = 6;

/** What a person is asked about. All of it is redacted. */
export interface Question extends ShownHead, KeptBody {
  id: string;
  kind: "ask" | "appeal";
  agent: string;
  job?: string;
  policy_file?: string;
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
  /** When a request was given the reply. Until then the agent must try again, by `expires_at`. */
  taken_at: string | null;
}

const BRIEF = ["summary", "state", "created_at", "expires_at", "decided_by", "taken_at"];
const columns = (withBody: boolean): string[] => withBody ? [...BRIEF, "body"] : BRIEF;

function approvalOf({ summary, body, state, created_at, expires_at, decided_by, taken_at }: Row): Approval {
  return {
    ...JSON.parse(summary),
    ...body && { body: JSON.parse(body) },
    state,
    created_at: created_at.toISOString(),
    expires_at: expires_at.toISOString(),
    decided_by: JSON.parse(decided_by),
    taken_at: taken_at?.toISOString() ?? null,
  };
}

/** Oldest first. */
export async function pendingApprovals(sql: Sql, withBodies: boolean = false): Promise<Approval[]> {
  return (await reconnecting(() =>
    sql`
      select ${sql(columns(withBodies))} from crabtrap.approvals
      where not closed and state = 'pending' and expires_at > now() order by id`
  )).map(approvalOf);
}

/** `given` may be the end of an id. */
export async function getApproval(sql: Sql, given: string, withBody: boolean = false): Promise<Approval | undefined> {
  const id = await wholeId(
    given,
    (pattern) => reconnecting(() => sql`select id from crabtrap.approvals where id::text like ${pattern} limit 2`),
  );
  if (!id) return undefined;
  const [row] = await reconnecting(() =>
    sql`select ${sql(columns(withBody))} from crabtrap.approvals where id = ${id}`
  );
  return row && approvalOf(row);
}

/** Returns the id of the approval that is open for this digest, which may be an earlier one. */
export async function askPerson(sql: Sql, digest: string, { body, ...question }: Question): Promise<string> {
  await reconnecting(() =>
    sql`update crabtrap.approvals set closed = true, body = null where not closed and expires_at <= now()`
  );
  const asked = await getApproval(sql, question.id);
  // A held request asks anew when an identical one has taken its reply.
  if (asked && question.kind === "ask") question.id = newId().id;
  const [agent, text] = [JSON.stringify(question.agent), JSON.stringify(body) ?? null];
  const [added] = await reconnecting(() =>
    sql`
      insert into crabtrap.approvals (id, digest, agent, summary, body, expires_at)
      select ${question.id}::uuid, ${digest}::text, ${agent}::text, ${JSON.stringify(question)}::text, ${text}::text,
        now() + ${PENDING_FOR}::text::interval
      from crabtrap.approvals where not closed and state = 'pending' and agent = ${agent}
      having count(*) < ${MAX_PENDING_PER_AGENT}::int
        and coalesce(sum(octet_length(body)), 0) < ${text ? MAX_MIB_PER_AGENT * 2 ** 20 : 2 ** 31 - 1}::int
      on conflict do nothing returning id`
  );
  const [open] = added
    ? [added]
    : await reconnecting(() => sql`select id from crabtrap.approvals where not closed and digest = ${digest}`);
  if (open) return open.id;
  if (asked && question.kind === "appeal") throw new UserError("A person has been asked about this request already.");
  throw new UserError(
    `${MAX_PENDING_PER_AGENT} of this agent's requests, or ${MAX_MIB_PER_AGENT} MiB of them, wait for a person already.`,
  );
}

/**
 * Takes a person's reply; it is one statement, so of several proxies only one gets it. Without a reply, it gives the
 * approval that is still pending, if there is one.
 */
export async function takeReply(sql: Sql, digest: string): Promise<Approval | undefined> {
  const [row] = await reconnecting(() =>
    sql`
      with taken as (
        update crabtrap.approvals set closed = true, body = null, taken_at = now()
        where digest = ${digest} and not closed and state <> 'pending' and expires_at > now() returning ${sql(BRIEF)}
      )
      select * from taken union all
      select ${sql(BRIEF)} from crabtrap.approvals
      where digest = ${digest} and not closed and state = 'pending' and expires_at > now()`
  );
  return row && approvalOf(row);
}

/** Returns once a request that is still held has had time to take the reply, so that `taken_at` tells if one did. */
export async function answerApproval(
  sql: Sql,
  given: string,
  state: "approved" | "rejected",
  by: string,
): Promise<Approval> {
  const found = await getApproval(sql, given);
  if (!found) throw new UserError(`No approval has the id ${given}. See crabtrap approvals.`);
  const { id, agent, kind } = found;
  const answered = await reconnecting(() =>
    sql.begin(async (sql) => {
      const { count } = await sql`
        update crabtrap.approvals
        set state = ${state}, decided_by = ${JSON.stringify(by)}, expires_at = now() + ${ANSWERED_FOR}::text::interval
        where id = ${id} and state = 'pending' and expires_at > now()`;
      if (count > 0) await recordChange(sql, by, state === "approved" ? "approve" : "reject", id, agent);
      return count > 0;
    })
  );
  for (let polls = kind === "ask" ? POLLS_TO_TAKE : 0;; polls--) {
    const now = (await getApproval(sql, id))!;
    if (now.state === "pending") throw new UserError("That approval has expired.");
    if (!answered) throw new UserError(`That request was ${now.state} by ${now.decided_by} already.`);
    if (now.taken_at || polls === 0) return now;
    await sleep(POLL_MS);
  }
}
