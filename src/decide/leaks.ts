/** The leak guard: a request that carries a recognisable credential is denied, even where a rule allows its URL. */
import { type Decision, denial, type LeakMode } from "../policy/decision.ts";
import { hostKeys } from "../policy/pattern.ts";
import type { Policy } from "../policy/policy.ts";
import type { Leak } from "../request/leaks.ts";
import { isModelCall } from "../request/model_api.ts";
import type { Url } from "../request/url.ts";

export function refusedForLeak(leaks: Leak[], url: Url, policy: Policy, ruled?: LeakMode): Decision | undefined {
  if (leaks.length === 0) return undefined;
  const mode = leakMode(url, ruled);
  if (mode === "allow") return undefined;
  const leak = leaks.find((leak) => leak.within || (mode === "deny" && !isLogin(leak, url, policy)));
  return leak && leakDenial(leak);
}

/** A credential where logins go, on its way to its issuer or to a host that an allow rule names. */
export function isLogin({ issuers }: Pick<Leak, "issuers">, { host }: Url, policy: Policy): boolean {
  return issuers !== undefined && (hostKeys(host).some((key) => issuers.includes(key)) || policy.rules.names(host));
}

export function leakDenial(leak: Leak): Decision {
  if (leak.within) {
    return denial(
      "leak",
      `The request carries a credential (${leak.kind}) in ${leak.within}. An allow rule for it can say "leaks: allow".`,
    );
  }
  return denial(
    "leak",
    `The request carries a credential (${leak.kind}) in its ${leak.in}. An allow rule for it can say "leaks: mask" to ` +
      'blank credentials, or "leaks: allow" to send them.',
  );
}

/** A key that was once read into a prompt is sent again with every later one, so a denial would end the agent's work. */
export function leakMode(url: Url, ruled?: LeakMode): LeakMode {
  return ruled ?? (isModelCall(url) ? "mask" : "deny");
}
