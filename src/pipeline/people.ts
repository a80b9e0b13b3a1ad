/** The stage at which a person has a say: on a request that a rule holds, and on a denial that was appealed. */
import { Buffer } from "node:buffer";
import { unreadable } from "../decide/guards.ts";
import { type Decision, isForAPerson } from "../policy/decision.ts";
import { UnreadableBody } from "../request/body.ts";
import { readableBody } from "../request/readable.ts";
import type { Context } from "./context.ts";
import { overLimit } from "./limits.ts";

/** The record holds all that a person may read. Any denial may be appealed, so an agent can cause many such records. */
const [MAX_ASKED_MIB, MAX_APPEALED_MIB] = [8, 1];

export async function consultPeople(decided: Decision, context: Context): Promise<Decision> {
  const { view, policy, record, services: { approvals } } = context;
  const asks = decided.decision === "ask";
  record.digest = undefined;
  // An approval covers one body, so there is none for a request whose body is not held.
  if (!view.held || !isForAPerson(decided)) return decided;
  try {
    const size = Buffer.byteLength(JSON.stringify(readableBody(view, view.held)));
    const most = asks ? MAX_ASKED_MIB : MAX_APPEALED_MIB;
    if (size > most * 2 ** 20) throw new UnreadableBody(`it has more than ${most} MiB of text for a person to read`);
  } catch (error) {
    if (!(error instanceof UnreadableBody)) throw error;
    return asks ? unreadable(view, error) : decided;
  }
  context.approvable = true;
  if (context.reply) return context.reply;
  // A new `run` may try again what was approved for the last one, but leave to cross a confinement is one job's alone.
  const digest = approvals.digestOf(
    decided.code === "confined" ? `${policy.agent}:${context.job.id}` : policy.agent,
    view,
    view.held,
  );
  // Over a limit, a person's reply is left for a later try.
  const limited = overLimit(decided, context);
  const decision = asks
    ? limited ?? await hold(digest, decided, context)
    : (limited ? undefined : await approvals.appealed(digest)) ?? decided;
  if (decision.code === "approved" || decision.code === "rejected") context.reply = decision;
  else if (!asks) record.digest = digest;
  return decision;
}

async function hold(digest: string, decided: Decision, context: Context): Promise<Decision> {
  const { view, policy: { agent, files }, job, record: { id }, exchange, services: { approvals } } = context;
  const question = {
    id,
    kind: "ask" as const,
    agent,
    job: job.id,
    policy_file: files[0],
    reason: decided.reason,
    ...view.shown,
    ...context.keptBody(true),
  };
  context.holdEnds ??= performance.now() + approvals.holdMs;
  // A request that cannot be sent now must not use up the reply that its next try needs.
  const wanted = (): boolean => !exchange.hangup.happened && !context.outdated && !overLimit(decided, context);
  const decision = await approvals.hold(digest, question, context.holdEnds, wanted);
  return decision.code === "pending" ? overLimit(decided, context) ?? decision : decision;
}
