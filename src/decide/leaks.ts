/** The leak guard: a request that carries a recognisable credential is denied, even where a rule allows its URL. */
import { type Decision, denial, type LeakMode } from "../policy/decision.ts";
import { hostKeys } from "../policy/pattern.ts";
import type { Policy } from "../policy/policy.ts";
import type { Leak } from "../request/leaks.ts";
import { isModelCall } from "../request/model_api.ts";
import type { Url } from "../request/url.ts";

/** A key that was once read into a prompt is sent again with every later one, so a denial would end the agent's work. */
export function leakMode(url: Url, ruled?: LeakMode): LeakMode {
  return ruled ?? (isModelCall(url) ? "mask" : "deny");
}

export function refusedForLeak(leaks: Leak[], url: Url, policy: Policy, ruled?: LeakMode): Decision | undefined {
  if (leaks.length === 0) return undefined;
  const mode = leakMode(url, ruled);
  const leak = leaks.find((leak) => fateOf(leak, url, policy, mode) === "refused");
  return leak && leakDenial(leak, url);
}

/** A login is never masked: the origin's 401 would not say why. */
export function fateOf(leak: Leak, url: Url, policy: Policy, mode: LeakMode): "sent" | "masked" | "refused" {
  const { issuers, hosts, within } = leak;
  if (hosts && !isAt(hosts, url)) return mode === "mask" && !issuers && !within ? "masked" : "refused";
  if (mode === "allow") return "sent";
  if (issuers) return logsIn(leak, url, policy) ? "sent" : "refused";
  return mode === "mask" && !within ? "masked" : "refused";
}

const isAt = (hosts: string[], { scheme, host }: Url): boolean =>
  scheme === "https" && hostKeys(host).some((key) => hosts.includes(key));

/** A credential that any server may have issued logs in wherever an allow rule names the host. */
function logsIn({ kind, issuers = [] }: Leak, url: Url, { logins, rules }: Policy): boolean {
  const { scheme, host, port } = url;
  if (issuers.length > 0 ? isAt(issuers, url) : scheme === "https" && rules.names(host)) return true;
  return logins.some(({ origin, kind: listed }) =>
    listed === kind && origin.scheme === scheme && origin.port === port && hostKeys(host).includes(origin.host)
  );
}

/** The entry under `logins` that a request lacks, if that is what it lacks. */
export function loginLine(
  { leaks, url }: { leaks: Leak[]; url: Url },
  policy: Policy,
): { origin: string; kind: string } | undefined {
  const leak = leaks.find((leak) => isListable(leak) && !logsIn(leak, url, policy));
  return leak && { origin: url.origin, kind: leak.kind };
}

const isListable = ({ kind, issuers, hosts }: Leak): boolean =>
  issuers !== undefined && !hosts && kind !== "private key";

export function leakDenial(leak: Leak, url: Url): Decision {
  const where = leak.within ?? `its ${leak.in}`;
  return denial("leak", `The request carries a credential (${leak.kind}) in ${where}. ${remedy(leak, url)}`);
}

function remedy(leak: Leak, url: Url): string {
  const { kind, hosts, within } = leak;
  if (hosts && !isAt(hosts, url)) {
    return hosts.length > 0 ? `That secret goes only to ${hosts.join(", ")}, over https.` : "No rule lifts that.";
  }
  if (isListable(leak)) {
    const place = leak.issuers!.length > 0 ? "its issuer" : "a host that an allow rule names";
    return `It logs in only at ${place}, over https. If this server is one, add this line to the policy: ` +
      `logins: [{ origin: "${url.origin}", kind: "${kind}" }]`;
  }
  return within
    ? 'An allow rule for it can say "leaks: allow".'
    : 'An allow rule for it can say "leaks: mask" to blank credentials, or "leaks: allow" to send them.';
}
