/** Refusals that no rule and no verdict can lift. */
import { type Header, headerValue, isNamed } from "../http/message.ts";
import { isMachineService, isPrivate, knownAddresses, listsPlace } from "../policy/addresses.ts";
import { type Decision, denial, TRY_AGAIN } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import type { UnreadableBody } from "../request/body.ts";
import { hasTooManyFields } from "../request/form.ts";
import { overriddenPaths } from "../request/overrides.ts";
import { folded } from "../request/path.ts";
import { namesSamePlace, spellAuthority, type Url } from "../request/url.ts";
import type { RequestView } from "../request/view.ts";

/** Matching costs the segments times the `**` patterns that are still in the running. */
const MAX_SEGMENTS = 256;
const MAX_OTHER_PATHS = 2;

function isTooDeep(path: string): boolean {
  return path.length > MAX_SEGMENTS && folded(path).split(/[/\\]/, MAX_SEGMENTS + 2).length > MAX_SEGMENTS + 1;
}

const isSecondType = (header: Header): boolean => isNamed(header, "content_type");

export function refusedByGuard(request: RequestView, policy: Policy): Decision | undefined {
  const { url, headers, leaks } = request;
  if (url.fault) return malformed(url.fault);
  const others = overriddenPaths(request);
  if (others.length > MAX_OTHER_PATHS) return malformed(`its headers name more than ${MAX_OTHER_PATHS} other paths`);
  if (isTooDeep(url.path) || others.some(isTooDeep)) {
    return malformed(`its path has more than ${MAX_SEGMENTS} segments`, 414);
  }
  if (hasTooManyFields(url.query)) return malformed("its query has more than 10,000 fields", 414);
  if (headers.some(isSecondType)) {
    return malformed("it has a header Content_Type, which some servers take for Content-Type");
  }
  // It cannot be masked, and would leave as a DNS query.
  const leak = leaks.find((leak) => leak.in === "host");
  if (leak) return denial("leak", `The request carries a credential (${leak.kind}) in its host.`);
  const host = headerValue(headers, "host");
  if (host !== undefined && !namesSamePlace(host, url)) return misdirected("Host header");
  const addresses = knownAddresses(url.host);
  if (addresses && !addresses.some((address) => mayReach(policy, url, address))) {
    return privateAddress(url, addresses[0]);
  }
}

export function malformed(why: string, status: number = 400): Decision {
  return denial("malformed", `The request was refused: ${why}.`, { status });
}

export function misdirected(part: string): Decision {
  return denial("malformed", `The request's ${part} names another host than the one that it is sent to.`);
}

/** Asked again for each address that a name resolves to, and for each use of a pooled connection. */
export function mayReach(policy: Policy, { host, port }: Url, address: string): boolean {
  return !isPrivate(address) || listsPlace(policy.private, host, port, address);
}

export function privateAddress({ host, port }: Url, address: string): Decision {
  const what = host === address ? `${host} is a private address` : `${host} is at the private address ${address}`;
  const remedy = isMachineService(address)
    ? "A cloud machine gets its credentials there."
    : `To reach it, list it in the policy: private: ["${spellAuthority(host, port)}"]`;
  return denial("private_address", `${what}. ${remedy}`);
}

export function unreadable({ notes, held }: RequestView, error: UnreadableBody): Decision {
  const reason = `The request cannot be read in full: ${error.message}.`;
  if (error.passing) return denial("unavailable", reason, TRY_AGAIN);
  if (!held) notes.unheld = true;
  if (error.unsearchable) notes.unsearchable = true;
  return denial("unreadable", reason);
}
