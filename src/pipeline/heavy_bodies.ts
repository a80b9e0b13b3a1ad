/** Has a request with a heavy body decided and masked off the proxy's thread, so that no other request waits for it. */
import { Buffer } from "node:buffer";
import type { Vault } from "../credentials/vault.ts";
import type { Judging } from "../decide/decide.ts";
import { type HeavyDecision, type HeavyRequest, type Judged, StudiedBody } from "../decide/heavy.ts";
import type { HttpRequest } from "../http/message.ts";
import { type Decision, denial, type LeakMode, Refusal, TRY_AGAIN } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { UnreadableBody } from "../request/body.ts";
import type { Permit } from "./authorize.ts";
import type { Context } from "./context.ts";
import { OVER_SHARE } from "./memory.ts";

/** The functions of `decide/heavy.ts`, on another thread, one call at a time. Agents take turns. */
export interface HeavyBodies {
  decide(call: HeavyCall, judged: Judged): Promise<HeavyDecision>;
  scan(call: HeavyCall, outgoing: Omit<HttpRequest, "body">, mode?: LeakMode): Promise<HttpRequest | Decision>;
}

export interface HeavyCall {
  request: HeavyRequest;
  policy: Policy;
  vault: Vault;
  signal: AbortSignal;
}

const NO_MEMORY = denial("unavailable", `The request cannot be read in full: ${OVER_SHARE}.`, TRY_AGAIN);

function callFor({ view, policy, body }: Context): HeavyCall {
  const { method, url, headers, job, vault } = view;
  return { request: { method, url, headers, job, body: body.whole }, policy, vault, signal: body.signal };
}

/** Leaves the view as `decide` would have. The judge is asked from here, between two calls. */
export async function decideAside(context: Context, judge?: Judging): Promise<Decision> {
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

/** Throws a `Refusal`. */
export async function scanAside(
  { context, scanner }: Permit,
  { body: _, ...outgoing }: HttpRequest,
): Promise<HttpRequest> {
  const scanned = await context.services.heavyBodies.scan(callFor(context), outgoing, scanner.mode);
  if ("decision" in scanned) throw new Refusal(scanned);
  const { buffer, byteOffset, length } = scanned.body as Uint8Array;
  if (!context.body.claim.take(length)) throw new Refusal(NO_MEMORY);
  return { ...scanned, body: Buffer.from(buffer, byteOffset, length) };
}
