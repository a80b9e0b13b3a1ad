import { unreadable } from "../decide/decide.ts";
import { privateAddress } from "../decide/guards.ts";
import { leakDenial } from "../decide/leaks.ts";
import { EncodingError } from "../http/encoding.ts";
import { type Decision, denial } from "../policy/decision.ts";
import { UnreadableBody } from "../request/body.ts";
import type { RequestView } from "../request/view.ts";
import { ForeignCredential } from "../credentials/swap.ts";
import { AddressRefused } from "../upstream/failure.ts";
import { LeakFound } from "../decide/outbound_scanner.ts";

const OWN_PORT = denial("guard", "The request is for one of the proxy's own ports, which it never forwards to.");

/** The denial for what was learnt only while an allowed request was being sent. */
export function refusalFor(error: unknown, view: RequestView): Decision | undefined {
  if (error instanceof AddressRefused) return error.own ? OWN_PORT : privateAddress(view.url, error.address);
  if (error instanceof LeakFound) return leakDenial(error.leak);
  if (error instanceof EncodingError) {
    return unreadable(view, new UnreadableBody(error.message, { unsearchable: true }));
  }
  if (error instanceof ForeignCredential) {
    return denial(
      "guard",
      `${view.url.host} takes only the policy's own secret, and ${error.message} holds another credential. ` +
        'To let others through, give that secret "exclusive: false".',
    );
  }
  return error instanceof Error ? refusalFor(error.cause, view) : undefined;
}
