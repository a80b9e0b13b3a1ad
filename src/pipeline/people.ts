/** The stage at which a person has a say: on a request that a rule holds, and on a denial that was appealed. */
import { unreadable } from "../decide/guards.ts";
import { type Decision, isAppealable } from "../policy/decision.ts";
import { UnreadableBody } from "../request/body.ts";
import { readableBody } from "../request/readable.ts";
import type { Context } from "./context.ts";
import { overLimit } from "./limits.ts";

export async function consultPeople(decided: Decision, context: Context): Promise<Decision> {
  const { view, policy, record, services: { approvals } } = context;
  const asks = decided.decision === "ask";
  record.digest = undefined;
  // An approval covers one body, so there is none for a request whose body is not held.
  if (!view.held || !(asks || isAppealable(decided))) return decided;
  try {
    readableBody(view, view.held);
  } catch (error) {
    if (!(error instanceof UnreadableBody)) throw error;
    return asks ? unreadable(view, error) : decided;
  }
  context.approvable = true;
  if (context.reply) return context.reply;
  const digest = approvals.digestOf(policy.agent, view, view.held);
  // Over a limit, a person's reply is left for a later try.
  const limited = overLimit(decided, context);
  const decision = asks
    ? limited ?? await hold(digest, decided, context)
    : (limited ? undefined : await approvals.appealed(digest)) ?? decided;
  if (decision.code === "approved" || decision.code === "rejected") context.reply = decision;
  else if (!asks) record.digest = digest;
  return decision;
}

function hold(digest: string, { reason }: Decision, context: Context): Promise<Decision> {
  const { view, policy: { agent }, record: { id }, exchange, services: { approvals } } = context;
  const question = { id, kind: "ask" as const, agent, reason, ...view.shown, ...context.keptBody(true) };
  context.holdEnds ??= performance.now() + approvals.holdMs;
  // An agent that has gone must not use up the reply that its next try needs.
  return approvals.hold(digest, question, context.holdEnds, () => !exchange.hangup.happened && !context.outdated);
}
