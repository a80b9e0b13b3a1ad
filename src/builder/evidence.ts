/** All that a draft may rest on: endpoints of allowed requests, less those whose rule would be unsafe. */
import { isMachineService, knownAddresses } from "../policy/addresses.ts";
import { parsePolicy, type Policy } from "../policy/policy.ts";
import { ruleFor } from "./draft.ts";
import { type Endpoint, endpointsOf } from "./endpoints.ts";
import { isKeptOut, rulesMatching, testedDenials, wasUnwanted } from "./past.ts";
import { type Shape, shapeOf } from "./shape.ts";
import type { Survey } from "./survey.ts";
import { mayNamePackage } from "./vocabulary.ts";

const MAX_ENDPOINTS = 5_000;

export interface Evidence {
  survey: Survey;
  /** The most called first. */
  endpoints: Endpoint[];
  /** The policy that the draft starts from, if it is known. */
  base?: Policy;
}

export async function gatherEvidence(survey: Survey, base?: Policy): Promise<Evidence> {
  const all = [...survey.families.values()].flatMap(endpointsOf);
  all.sort((a, b) => Number(b.kind === "model") - Number(a.kind === "model") || b.count - a.count);
  for (const { count } of all.splice(MAX_ENDPOINTS)) survey.unusable += count;
  // A rule keeps out an operation in the query by itself.
  const outsideQuery = all.filter(({ operation }) => operation && Object.keys(operation.when ?? {}).join() !== "query");
  const withOperations = new Set(outsideQuery.map(({ method, glob }) => method + glob));
  for (const [first, ...others] of Map.groupBy(all, ({ url }) => url.origin).values()) {
    if (others.length === 0 && first.count === 1 && first.kind !== "model") first.barred = "its host was seen once";
  }
  for (const endpoint of all) {
    const { url, method, glob, operation } = endpoint;
    if (knownAddresses(url.host)?.some(isMachineService)) {
      endpoint.barred = "a cloud machine gets its credentials there";
    }
    if (!operation?.when && endpoint.kind !== "model" && withOperations.has(method + glob)) {
      endpoint.barred = "a rule would allow every operation at this URL";
    }
  }
  const contestable = all.filter(({ kind, barred }) => kind !== "model" && !barred);
  if (survey.refused + survey.writes + testedDenials(base).length > 0) await barContested(survey, contestable, base);
  return { survey, endpoints: all, base };
}

/** Tries the traffic on the real matcher: no rule may let in what was kept out, and no read's rule a write. */
async function barContested({ contesting }: Survey, endpoints: Endpoint[], base?: Policy): Promise<void> {
  const allow = endpoints.map((endpoint, index) => ({ ...ruleFor([endpoint]), name: `${index}` }));
  const policy = parsePolicy(JSON.stringify({ allow }), "draft");
  for await (const page of contesting.pages()) {
    for (const record of page) {
      const [unwanted, shape] = [wasUnwanted(record), shapeOf(record)];
      if (!unwanted && (shape?.kind !== "write" || isPlainPackage(shape))) continue;
      if (await isKeptOut(record, base)) continue;
      for (const { name } of await rulesMatching(policy, record) ?? []) {
        const endpoint = endpoints[Number(name)];
        if (unwanted) endpoint.barred = "a rule would also allow a request that was refused";
        else if (endpoint.kind === "read") endpoint.barred = "a rule would also allow a write";
      }
    }
  }
}

const isPlainPackage = ({ url }: Shape): boolean => url.query === "" && mayNamePackage(url);
