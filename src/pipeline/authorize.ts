/** From a request to a permit or a denial: `decide`, then people, then confinement and limits. */
import type { Attached } from "../credentials/swap.ts";
import type { Judging } from "../decide/decide.ts";
import { QueueFull } from "../decide/judge/queue.ts";
import { OutboundScanner } from "../decide/outbound_scanner.ts";
import { type Decision, denial, TRY_AGAIN } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import type { RequestView } from "../request/view.ts";
import { settleConfinement } from "./confinement.ts";
import type { Context } from "./context.ts";
import { decideAnywhere } from "./heavy_bodies.ts";
import { askedOnce, judgeFor } from "./judging.ts";
import { chargeLimits, overLimit } from "./limits.ts";
import { bindsNodes, noteRepositories } from "./node_ids.ts";
import { consultPeople } from "./people.ts";

const FAILED = denial("unavailable", "The request could not be decided, because of an error in the proxy.", TRY_AGAIN);
const BUSY = denial("unavailable", "The request could not wait for its turn to be read.", TRY_AGAIN);

/** Leave to send one request under one policy. Only this file can make one, and nothing is sent without it. */
class Permit {
  readonly policy: Policy;
  readonly view: RequestView;
  /** The real values that were put into it. */
  readonly attached: Attached[] = [];
  /** Every address that the request may be going to. */
  readonly addresses: string[] = [];
  #scanner?: OutboundScanner;

  constructor(readonly context: Context, readonly decision: Decision) {
    ({ policy: this.policy, view: this.view } = context);
  }

  /** False once the policy or the job has changed, even if a review has looked at the change since. */
  get current(): boolean {
    return !this.context.outdated && this.context.view === this.view;
  }

  get scanner(): OutboundScanner {
    return this.#scanner ??= new OutboundScanner(this.view, this.policy, this.decision.leaks, this.context.record);
  }
}

export type { Permit };

export interface Authorization {
  /** Absent for a denial. */
  permit?: Permit;
  decision: Decision;
  /** What `decide` said, before people and limits. */
  decided: Decision;
}

/** Its outcome is that of the policy and the job as they are when it returns, whatever changed while it waited. */
export async function authorize(context: Context): Promise<Authorization> {
  let decided: Decision, decision: Decision;
  do {
    context.refresh();
    decided = await decideNow(context, judgeFor(context));
    decision = decided.decision === "allow" ? decided : await consultPeople(decided, context);
    if (decided.confine && decision.decision === "allow") {
      decision = overLimit(decided, context) ?? await settleConfinement(decided, context) ?? decision;
    }
  } while (context.outdated);
  if (decision.decision === "allow") decision = context.chargeDecoders() ?? chargeLimits(decided, context) ?? decision;
  // A person's approval lifts the denial or the ask, and keeps what the rules said of leaks and confinement.
  const permit = decision.decision === "allow" ? new Permit(context, { ...decided, ...decision }) : undefined;
  return { permit, decision, decided };
}

/** `decide`, under the policy and the job as the context has them. An error is a denial. */
export async function decideNow(context: Context, judge?: Judging): Promise<Decision> {
  if (context.refusal) return context.refusal;
  try {
    if (bindsNodes(context)) await noteRepositories(context);
    return await decideAnywhere(context, askedOnce(context, judge));
  } catch (error) {
    if (error instanceof QueueFull || context.exchange.hangup.happened) return BUSY;
    context.services.warn(`A request was denied after an internal error: ${Deno.inspect(error)}`);
    return FAILED;
  }
}
