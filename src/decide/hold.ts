/**
 * Chooses whether a body is held for the decision or streams after it. The choice rests on the head and the policy, so
 * no framing or timing can change it. A rule with a condition on the body has held it already.
 */
import { headerValue, isGrpc } from "../http/message.ts";
import type { Decision } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { MAX_BODY_BYTES, OPENING_BYTES, UnreadableBody } from "../request/body.ts";
import { declaresFields } from "../request/fields.ts";
import { isModelCall } from "../request/model_api.ts";
import type { RequestView } from "../request/view.ts";
import { leakMode } from "./leaks.ts";

interface Hold {
  limit: number;
  /** Whether the request can be decided without a body that cannot be read for this cause. */
  doesWithout(error: UnreadableBody): boolean;
}

const FOR_A_PERSON: Hold = { limit: MAX_BODY_BYTES, doesWithout: () => false };
const FOR_AN_APPEAL: Hold = { limit: MAX_BODY_BYTES, doesWithout: () => true };
const IF_IT_FITS: Hold = { limit: MAX_BODY_BYTES, doesWithout: ({ streams = false }) => streams };
const IF_SMALL: Hold = { ...IF_IT_FITS, limit: OPENING_BYTES };

/** Leaves the body in `request.held`, where it is to be held. Throws `UnreadableBody`. */
export function holdBody(
  request: RequestView,
  policy: Policy,
  ruled: Decision | undefined,
  judged: boolean,
): Promise<unknown> | undefined {
  const hold = !request.source.findings && holdFor(request, policy, ruled, judged);
  if (!hold) return undefined;
  return request.body(hold.limit).catch((error) => {
    if (!(error instanceof UnreadableBody && hold.doesWithout(error))) throw error;
  });
}

/** Its record must say what it asks the provider to do, or no draft with a preset could be replayed on it. */
export function observesModelCall({ method, url }: RequestView, { mode }: Policy): boolean {
  return mode === "observe" && method === "POST" && isModelCall(url);
}

function holdFor(request: RequestView, policy: Policy, ruled?: Decision, judged?: boolean): Hold | undefined {
  const { url, headers } = request;
  if (ruled?.decision === "ask") return FOR_A_PERSON;
  if (!ruled && policy.mode === "enforce") {
    if (judged) return IF_IT_FITS;
    // These clients send no body, or no end of one, until they hear from the origin.
    const waits = headerValue(headers, "expect") !== undefined || isGrpc(headers);
    return waits ? undefined : FOR_AN_APPEAL;
  }
  if (!ruled && observesModelCall(request, policy)) return IF_IT_FITS;
  const leaks = leakMode(url, ruled?.leaks);
  if (leaks === "allow") return undefined;
  // A compressed body can only be masked as a whole.
  if (leaks === "mask" && headerValue(headers, "content-encoding") !== undefined) return IF_IT_FITS;
  // A small form or JSON body may be a login, which only its whole shows.
  return declaresFields(headers) ? IF_SMALL : undefined;
}
