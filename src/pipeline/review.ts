import { mayReach } from "../decide/guards.ts";
import { leakMode } from "../decide/leaks.ts";
import { type Decision, isForAPerson, LEAK_MODES } from "../policy/decision.ts";
import { PushView } from "../request/git/push.ts";
import type { RequestView } from "../request/view.ts";
import { decideNow, type Permit } from "./authorize.ts";
import { isShutOut, SHUT_OUT } from "./confinement.ts";

const looseness = ({ leaks }: Decision, { url }: RequestView): number => LEAK_MODES.indexOf(leakMode(url, leaks));

/** After a reload or a change to its job, cuts off a request that would no longer be sent. Nobody is asked again. */
export async function review(permit: Permit): Promise<void> {
  const { context, view, policy, decision, addresses } = permit;
  if (!context.outdated) return;
  const cut = (why: string): void => {
    context.record.outcome.error ??= why;
    context.exchange.abort();
  };
  const stillSends = view.websocket || view.method === "CONNECT" || !context.body.ended;
  // These come before the first wait, since the response that confines a job goes out right after.
  if (context.job.state.stopped) return cut("its job was stopped");
  if (stillSends && isShutOut(permit)) {
    context.record.overrule(SHUT_OUT);
    return cut("its job was confined");
  }
  context.refresh();
  // To search a push again would let it go on for as long.
  if (view.held instanceof PushView) context.view.held = view.held;
  // What has been sent whole can carry nothing that the job has read or spent since.
  if (!stillSends) context.view.job = view.job;
  const jobMatters = stillSends && (policy.confine.length > 0 || policy.budget !== undefined);
  if (!context.refusal && context.policy.hash === policy.hash && !jobMatters) return;
  const now = await decideNow(context);
  context.forgetReadings();
  const approved = decision.code === "approved" && isForAPerson(now);
  // What the agent still sends is scanned as the earlier policy said.
  const stands = (now.decision === "allow" || approved) &&
    !(stillSends && looseness(now, context.view) < looseness(decision, context.view)) &&
    addresses.every((address) => mayReach(context.policy, view.url, address));
  if (!stands) {
    cut(context.policy.hash === policy.hash && !context.refusal ? now.reason : "a reload withdrew its permission");
  }
}
