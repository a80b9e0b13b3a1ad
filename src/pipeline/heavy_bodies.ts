/** Has a request with a heavy body decided off the proxy's thread, so that no other request waits for it. */
import type { Vault } from "../credentials/vault.ts";
import { decide, type Judging } from "../decide/decide.ts";
import { type HeavyDecision, type HeavyRequest, type Judged, StudiedBody } from "../decide/heavy.ts";
import { type Decision, isForAPerson } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { UnreadableBody } from "../request/body.ts";
import { HeavyBody, isHeavyToStudy } from "../request/light_body.ts";
import type { Context } from "./context.ts";
import { NO_MEMORY } from "./memory.ts";

/** `decideHeavy`, on another thread. Agents take turns. */
export interface HeavyBodies {
  decide(call: HeavyCall, judged: Judged): Promise<HeavyDecision>;
}

export interface HeavyCall {
  request: HeavyRequest;
  policy: Policy;
  vault: Vault;
  signal: AbortSignal;
}

function callFor({ view, policy, body }: Context): HeavyCall {
  const { method, url, headers, job, vault } = view;
  return { request: { method, url, headers, job, body: body.whole }, policy, vault, signal: body.signal };
}

/** `decide`, on this thread for as long as the body proves light. */
export async function decideAnywhere(context: Context, judge?: Judging): Promise<Decision> {
  const { view, policy } = context;
  const ifLight: Judging | undefined = judge && {
    decide: (...given) => isHeavyToStudy(view.held) ? Promise.reject(new HeavyBody()) : judge.decide(...given),
  };
  try {
    const decision = await decide(view, policy, ifLight);
    if (!(isForAPerson(decision) && isHeavyToStudy(view.held))) return decision;
  } catch (error) {
    if (!(error instanceof HeavyBody)) throw error;
  }
  context.forgetReadings();
  return await decideAside(context, judge);
}

/** Leaves the view as `decide` would have. The judge is asked from here, between two calls. */
async function decideAside(context: Context, judge?: Judging): Promise<Decision> {
  const { view, policy, body, services: { heavyBodies } } = context;
  let judged: Judged = judge ? "not yet" : "no judge";
  while (true) {
    const { decision, leaks, notes, hosted, held, study } = await heavyBodies.decide(callFor(context), judged);
    view.leaks.splice(0, Infinity, ...leaks);
    Object.assign(view.notes, notes);
    view.hosted = hosted;
    view.held = held ? new StudiedBody(body.whole, view.headers, study) : undefined;
    body.studied = study.opening;
    if (typeof study.shown === "string" && !body.charge(study.shown.length * 4)) return NO_MEMORY;
    if (decision) return decision;
    judged = await judge!.decide(view, policy).catch((error) => {
      if (!(error instanceof UnreadableBody)) throw error;
      return { unreadable: error.message };
    });
  }
}
