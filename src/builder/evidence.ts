/** All that a draft may rest on: endpoints of allowed requests, less those whose rule would be unsafe. */
import { parsePolicy, type Policy } from "../policy/policy.ts";
import type { Traffic, TrafficRecord } from "../traffic/traffic.ts";
import { type Endpoint, endpointsOf } from "./endpoints.ts";
import { rulesMatching, type Survey, wasAllowed } from "./survey.ts";

const MAX_ENDPOINTS = 5_000;

export interface Evidence {
  survey: Survey;
  /** The most called first. */
  endpoints: Endpoint[];
  /** The policy in use, if the draft is to improve one. */
  base?: Policy;
}

export async function gatherEvidence(
  traffic: Pick<Traffic, "pages">,
  survey: Survey,
  base?: Policy,
): Promise<Evidence> {
  const all = [...survey.families.values()].flatMap(endpointsOf);
  all.sort((a, b) => Number(b.kind === "model") - Number(a.kind === "model") || b.count - a.count);
  for (const { count } of all.splice(MAX_ENDPOINTS)) survey.unusable += count;
  const withOperations = new Set(all.filter(({ operation }) => operation).map(({ method, glob }) => method + glob));
  for (const [first, ...others] of Map.groupBy(all, ({ url }) => url.origin).values()) {
    if (others.length === 0 && first.count === 1 && first.kind !== "model") first.barred = "its host was seen once";
  }
  for (const endpoint of all) {
    const { method, glob, operation } = endpoint;
    if (!operation && withOperations.has(method + glob)) {
      endpoint.barred = "a rule would allow every operation at this URL";
    }
  }
  if (survey.refused > 0) await barContested(traffic, all.filter(({ kind }) => kind !== "model"));
  return { survey, endpoints: all, base };
}

/** Tries every refused request on the real matcher, since a rule must not let in what was kept out. */
async function barContested(traffic: Pick<Traffic, "pages">, endpoints: Endpoint[]): Promise<void> {
  const allow = endpoints.map(({ glob, method, operation }, index) => ({
    name: `${index}`,
    glob,
    methods: [method],
    when: operation?.when,
  }));
  const policy = parsePolicy(JSON.stringify({ allow }), "draft");
  for await (const page of traffic.pages("full")) {
    for (const record of page.filter(wasUnwanted)) {
      for (const { name } of await rulesMatching(policy, record) ?? []) {
        endpoints[Number(name)].barred = "a rule would also allow a request that was refused";
      }
    }
  }
}

/** A guard refuses again whatever the rules say, and a fallback is nobody's opinion of the request. */
export function wasUnwanted(record: TrafficRecord): boolean {
  if (record.label) return record.label === "deny";
  return !wasAllowed(record) && record.decided_by !== "guard" && record.decided_by !== "fallback";
}
