/** Looks again at a request that has been sent, after a reload or a change to its job. Nobody is asked again. */
import { isDeepStrictEqual } from "node:util";
import { mayReach } from "../decide/guards.ts";
import { leakMode } from "../decide/leaks.ts";
import { type Code, type Decision, isForAPerson, LEAK_MODES } from "../policy/decision.ts";
import { listingHost } from "../policy/pattern.ts";
import { PushView } from "../request/git/push.ts";
import type { RequestView } from "../request/view.ts";
import { decideNow, type Permit } from "./authorize.ts";
import { hasLoggedRead, isShutOut, settleConfinement, SHUT_OUT } from "./confinement.ts";

/** These can come with no reload. */
const OWN_CAUSES: Code[] = ["revoked", "budget", "confined", "unavailable"];

/** Each agent's held bodies are read again one by one, since all at once would pass its share of memory. */
const rereadings = new Map<string, Promise<void>>();

/** Cuts it off if it would no longer be sent. */
export function review(permit: Permit): void {
  const { context, view, policy } = permit;
  if (!context.outdated) return;
  const stillSends = view.websocket || view.method === "CONNECT" || !context.body.ended;
  // These do not wait, since the response that confines a job goes out right after.
  if (context.job.state.stopped) return cut(permit, "its job was stopped");
  if (stillSends && isShutOut(permit)) {
    context.record.overrule(SHUT_OUT);
    return cut(permit, "its job was confined");
  }
  context.refresh();
  // To search a push again would let it go on for as long.
  if (view.held instanceof PushView) context.view.held = view.held;
  const wasReset = context.view.job.resets !== view.job.resets;
  // What has been sent whole can carry nothing that the job has read or spent since.
  if (!stillSends) context.view.job = wasReset ? { ...view.job, reads: undefined } : view.job;
  const jobMatters = (stillSends || wasReset) && (policy.confine.length > 0 || policy.budget !== undefined);
  if (!context.refusal && context.policy.hash === policy.hash && !jobMatters) return;
  if (!view.held || stillSends) return void decideAgain(permit, stillSends);
  const before = rereadings.get(policy.agent) ?? Promise.resolve();
  rereadings.set(policy.agent, before.then(() => decideAgain(permit, stillSends)));
}

async function decideAgain(permit: Permit, stillSends: boolean): Promise<void> {
  const { context, view, policy, decision, addresses } = permit;
  if (context.ended) return;
  const now = await decideNow(context);
  context.forgetReadings();
  const approved = decision.code === "approved" && isForAPerson(now);
  const stands = (now.decision === "allow" || approved) && !(stillSends && needsMoreCare(permit, now)) &&
    addresses.every((address) => mayReach(context.policy, view.url, address));
  if (!stands) {
    const reloaded = context.policy.hash !== policy.hash && !OWN_CAUSES.includes(now.code);
    return cut(permit, reloaded ? "a reload withdrew its permission" : now.reason);
  }
  // What it still brings is a read, though a reset has forgotten it or `after` did not cover it when it was sent.
  const unlogged = now.confine?.reads.some((rule) => !hasLoggedRead(context, rule));
  const failure = unlogged && await settleConfinement(now, context);
  if (failure) cut(permit, failure.reason);
}

const looseness = ({ leaks }: Decision, { url }: RequestView): number => LEAK_MODES.indexOf(leakMode(url, leaks));

/** What the agent still sends is scanned, watched and filled in as the earlier policy said. */
function needsMoreCare({ context, view, policy, decision }: Permit, now: Decision): boolean {
  if (looseness(now, context.view) < looseness(decision, context.view)) return true;
  if (now.confine?.shutOutBy.some((rule) => !decision.confine?.shutOutBy.includes(rule))) return true;
  if (!view.websocket) return false;
  const [was, is] = [policy, context.policy].map(({ secrets }) => listingHost(secrets, view.url.host));
  return !isDeepStrictEqual(was, is) || (context.view.hosted !== undefined && view.hosted === undefined);
}

function cut({ context }: Permit, why: string): void {
  // Its connection may carry another request by now.
  if (context.ended) return;
  context.record.outcome.error ??= why;
  context.exchange.abort();
}
