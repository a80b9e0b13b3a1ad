import { mayReach } from "../decide/guards.ts";
import { type Decision, isAppealable, LEAK_MODES } from "../policy/decision.ts";
import { decideNow, type Permit } from "./authorize.ts";

const looseness = ({ leaks = "deny" }: Decision): number => LEAK_MODES.indexOf(leaks);

/** After a reload, cuts off a request that has been sent, unless it would still be. Nobody is asked again. */
export async function review({ context, policy, decision, addresses }: Permit): Promise<void> {
  context.refresh();
  if (!context.refusal && context.policy.hash === policy.hash) return;
  const now = await decideNow(context);
  const approved = decision.code === "approved" && (now.decision === "ask" || isAppealable(now));
  // What the agent still sends is scanned as the earlier policy said.
  const stillSends = context.view.websocket || !context.body.ended;
  const stands = (now.decision === "allow" || approved) && !(stillSends && looseness(now) < looseness(decision)) &&
    addresses.every((address) => mayReach(context.policy, context.view.url, address));
  if (stands) return;
  context.record.outcome.error = "a reload withdrew its permission";
  context.exchange.abort();
}
