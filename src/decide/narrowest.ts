/** Finds the narrowest change to a policy that lets a request through, one refusal at a time, and proves each step. */
import { Buffer } from "node:buffer";
import { isRedacted } from "../credentials/redact.ts";
import { isMachineService, knownAddresses } from "../policy/addresses.ts";
import type { PolicyChange, WrittenRule } from "../policy/change.ts";
import { readsBody } from "../policy/conditions.ts";
import type { Code, Decision, LeakMode } from "../policy/decision.ts";
import { globLiteral } from "../policy/pattern.ts";
import type { Policy } from "../policy/policy.ts";
import { policySchema } from "../policy/schema/policy.ts";
import { BodyView, UnreadableBody } from "../request/body.ts";
import { hostedInBody } from "../request/hosted.ts";
import { isModelCall } from "../request/model_api.ts";
import { oneOrAll, operationIn, queryNames, wordValue } from "../request/operation.ts";
import { headOverrides, overriddenPaths } from "../request/overrides.ts";
import { queryFields } from "../request/parameters.ts";
import { narrowReading, percentDecoded } from "../request/path.ts";
import { spellAuthority } from "../request/url.ts";
import type { RequestView } from "../request/view.ts";
import { meteredApi } from "../usage/apis.ts";
import { loginLine } from "./leaks.ts";
import { conditionNames, isUndeclaredJson, nearRules, UNDECLARED_JSON, withConditionsMet } from "./near_rules.ts";
import { passesUnsearched } from "./outbound_scanner.ts";

export interface Proposal {
  /** Absent where no change is needed, none would work, or none should be made. */
  change?: PolicyChange;
  /** A sentence for a person: what the change lets through, or why there is none. */
  reason: string;
  /** Set where the policy lets the request through as it is. */
  needless?: true;
}

/** Decides the request under a policy, with no judge. */
export type Trial = (policy: Policy) => Promise<Decision>;

/** The change with one more step in it, or the reason why there is none. */
type Mend = (change: PolicyChange, request: RequestView, policy: Policy, refusal: Decision) => PolicyChange | string;

const MAX_STEPS = 6;

/** `refusal` is what the trial gives under the policy as it is. */
export async function narrowest(
  request: RequestView,
  policy: Policy,
  refusal: Decision,
  trial: Trial,
): Promise<Proposal> {
  let change: PolicyChange = {};
  for (let step = 0; step < MAX_STEPS; step++) {
    const next = (MENDS[refusal.code] ?? noMend)(change, request, policy, refusal);
    if (typeof next === "string") return { reason: next };
    const changed = policyWith(policy, change = next);
    if (!changed) return { reason: "No rule can be written for this request's method and URL." };
    refusal = await trial(changed);
    if (refusal.decision === "allow") return { change, reason: described(change) + warningOf(change, request, policy) };
  }
  return { reason: noMend(change, request, policy, refusal) as string };
}

const noMend: Mend = (_change, _request, _policy, { reason }) => `No addition to the policy lets it through. ${reason}`;

const forTheJob: Mend = (_change, _request, _policy, { reason }) =>
  `${reason} No rule lifts that; a person can, with: crabtrap jobs reset ID`;

const MENDS: Partial<Record<Code, Mend>> = {
  confined: forTheJob,
  stopped: forTheJob,
  budget: (change, request, policy, refusal) =>
    meteredApi(request.method, request.url)
      ? forTheJob(change, request, policy, refusal)
      : `${refusal.reason} Only a policy without a budget lets it through.`,

  rule(_change, _request, policy, { decision, rule, rule_source = policy.file }) {
    const what = decision === "ask" ? "holds it for a person" : "denies it";
    return `The rule "${rule}" in ${rule_source} ${what}, and no allow rule comes before that. Change that rule itself.`;
  },

  no_rule: (change, request, policy) => change.allow ? whyNoRuleTakes(request) : withRule(change, request, policy),

  private_address(change, { url: { host, port }, notes }) {
    if ((knownAddresses(host) ?? notes.addresses ?? []).some(isMachineService)) {
      return `${host} is where a cloud machine gets its credentials. If you mean to open it, list it under private by hand.`;
    }
    return { ...change, private: [spellAuthority(host, port)] };
  },

  leak(change, request, policy, refusal) {
    const login = !change.logins && loginLine(request, policy);
    if (login) return { ...change, logins: [login] };
    const tried = change.allow?.[0].leaks || request.leaks.some((leak) => leak.in === "host");
    return tried
      ? `No change is offered, since it would have to send the credential. ${refusal.reason}`
      : withRule(change, request, policy, "mask");
  },

  unreadable(change, request, policy, refusal) {
    const reading = policy.rules.placed(request.url).find(({ when }) => readsBody(when));
    // Every rule has read a held body whose archives alone could not be searched.
    if (reading && !(request.held && request.notes.unsearchable)) {
      return `The rule "${reading.name}" must read the body, and another rule should not get round it.`;
    }
    const leaks = request.notes.unsearchable ? "allow" : undefined;
    const tried = change.allow && change.allow[0].leaks === leaks;
    if (tried) return noMend(change, request, policy, refusal);
    const next = withRule(change, request, policy, leaks);
    if (typeof next === "string" || !leaks || passesUnsearched(request, policyWith(policy, next) ?? policy)) {
      return next;
    }
    return "No change is offered, since a body that cannot be decoded could hide another method or a credential.";
  },
};

function withRule(change: PolicyChange, request: RequestView, policy: Policy, leaks?: LeakMode): PolicyChange | string {
  const rule = ruleFor(request, policy);
  return typeof rule === "string" ? rule : { ...change, allow: [{ ...rule, ...leaks && { leaks } }] };
}

/** It takes the request's path, its operation, a query with the same names, and what it meets of the near rules. */
function ruleFor(request: RequestView, { rules }: Policy): WrittenRule | string {
  const { method, url, headers, websocket, held, notes } = request;
  let operation;
  let { hosted } = request;
  try {
    // A call that cannot be read then fails its trial.
    if (method === "POST" && isModelCall(url)) hosted ??= (held && hostedInBody(held)) ?? [];
    operation = operationIn(url, headers, held ?? new BodyView(Buffer.alloc(0), headers));
  } catch (error) {
    if (!(error instanceof UnreadableBody)) throw error;
    return `What it asks for cannot be read: ${error.message}.`;
  }
  const names = queryNames(url);
  if ((operation && !operation.when) || !names) {
    return "No rule can name what it asks for, and one for its URL alone would allow every operation there.";
  }
  const path = request.shown.url.replace(/\?.*/s, "").split("/").map(patternSegment).join("/");
  const exact = url.query === "" && !path.includes("*");
  const words = queryFields(url).all.filter(wordValue).filter(({ value }) =>
    percentDecoded(request.shown.url).includes(value)
  );
  const pinned = [...Map.groupBy(words, ({ name }) => name)].map((
    [name, some],
  ) => [name, oneOrAll(some.map(({ value }) => value))]);
  const query = { ...Object.fromEntries(pinned), ...operation?.when?.query };
  const own = {
    ...operation?.when,
    ...Object.keys(query).length > 0 && { query },
    ...!exact && { query_only: names },
    ...hosted && { hosted: hosted.length > 0 ? hosted : "none" },
  };
  const when = withConditionsMet(own, request, nearRules(request, rules));
  return {
    [exact ? "exact" : "glob"]: path,
    methods: [
      ...new Set([websocket ? "WEBSOCKET" : method, ...headOverrides(request), ...notes.overrides ?? []]),
    ],
    ...Object.keys(when).length > 0 && { when },
    ...hosted?.length && { leaks: "mask" },
  };
}

/** A credential in a path must not be written into a policy. */
function patternSegment(segment: string): string {
  const [before, ...marks] = segment.split(/\[redacted(?: |%20)/);
  return marks.length > 0 || isRedacted(segment) ? `${globLiteral(before)}*` : globLiteral(segment);
}

function whyNoRuleTakes(request: RequestView): string {
  if (!narrowReading(request.url.path) || overriddenPaths(request).length > 0) {
    return "An origin could read its path as another, so no rule can allow it.";
  }
  if (isUndeclaredJson(request)) return `No change is offered: ${UNDECLARED_JSON}`;
  return "Its parameters can be read in two ways, so no rule can allow it.";
}

function policyWith(policy: Policy, change: PolicyChange): Policy | undefined {
  const { data: added } = policySchema.safeParse(change);
  return added && {
    ...policy,
    private: [...policy.private, ...added.private],
    logins: [...policy.logins, ...added.logins],
    rules: policy.rules.with(added.allow.map((rule) => ({ ...rule, action: "allow", limit: undefined }))),
  };
}

const LEAK_EFFECTS = {
  deny: "",
  mask: ' Credentials in it are blanked; "leaks: allow" would send them.',
  allow: " Its body is sent without a search for credentials.",
};

function described({ allow, logins, private: places }: PolicyChange): string {
  const effects = [
    places && `lets the agent reach the private host ${places}`,
    logins && `lets any ${logins[0].kind} log in at ${logins[0].origin}`,
    allow && "allows this request",
  ];
  return `This change ${effects.filter(Boolean).join(", and ")}.${LEAK_EFFECTS[allow?.[0].leaks ?? "deny"]}`;
}

/** A rule without the conditions of another at the same URL makes those pointless. */
function warningOf({ allow: [added] = [] }: PolicyChange, request: RequestView, { rules }: Policy): string {
  if (!added) return "";
  // An offer takes no query, or only the names that the request has.
  const kept = [...conditionNames(added.when), "query_only"];
  for (const { name, when } of nearRules(request, rules)) {
    const lacking = conditionNames(when).filter((condition) => !kept.includes(condition));
    if (lacking.length === 0) continue;
    return ` It lacks conditions of the rule "${name}", so it also takes what those keep out: ${lacking.join(", ")}.`;
  }
  return "";
}
