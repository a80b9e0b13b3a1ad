/** Whether two policies must give a request the same decision, whatever its record lacks. */
import { isDeepStrictEqual } from "node:util";
import { listsHost } from "../policy/addresses.ts";
import { listingHost } from "../policy/pattern.ts";
import type { Policy } from "../policy/policy.ts";
import { ruleKey } from "../policy/rules.ts";
import { overriddenPaths } from "../request/overrides.ts";
import type { RequestView } from "../request/view.ts";
import { rulesOnHiddenParts } from "./doubts.ts";

/** Any other key counts, so that a new one errs towards "cannot be known". Limits are replayed on their own. */
const IDLE = "agent agentWritten file text files presets sources hash tests tokens sandbox limit judgeDenials".split(
  " ",
);

export function alike(a: Policy, b: Policy, request: RequestView): boolean {
  return a.hash === b.hash || isDeepStrictEqual(bearingOn(request, a), bearingOn(request, b));
}

function bearingOn(request: RequestView, policy: Policy): object {
  const { url, notes } = request;
  const rules = [...policy.rules.placed(url, overriddenPaths(request)), ...rulesOnHiddenParts(request, policy)];
  return {
    ...Object.fromEntries(Object.entries(policy).filter(([key]) => !IDLE.includes(key))),
    rules: [new Set(rules.map((rule) => `${ruleKey(rule)} ${rule.leaks}`)), policy.rules.names(url.host)],
    private: notes.addresses ? policy.private.map(({ text }) => text) : listsHost(policy.private, url.host, url.port),
    confine: policy.confine.map((
      { after, only, otherwise },
    ) => [after.all.map(ruleKey), only.all.map(ruleKey), otherwise]),
    passthrough: listsHost(policy.passthrough, url.host, url.port),
    secrets: listingHost(policy.secrets, url.host),
  };
}
