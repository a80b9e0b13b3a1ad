import { withChange } from "../policy/change.ts";
import { listingHost } from "../policy/pattern.ts";
import { type Policy, restorePolicy } from "../policy/policy.ts";
import { type Offer, offerFor } from "../presets/offer.ts";
import { readUrl } from "../request/url.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";
import { meteredApi } from "../usage/apis.ts";
import { type Proposal, proposeForRecord } from "./propose.ts";

const UNREADABLE_CALL = "No change should be made: the rules allow calls to this model, but this one is not a JSON " +
  "object that can be read in one way, so its hosted tools cannot be known.";

/** As `proposeForRecord`, but a preset is offered where one fits, such as a registry in place of one package. */
export async function proposeWithPresets(record: TrafficRecord, policy: Policy): Promise<Proposal> {
  // Where no rule has read a model call, it is taken for a plain one. If it is not, its next denial says what it asks.
  const asked = { ...record, hosted: record.hosted ?? [] };
  const narrowest = await proposeForRecord(asked, policy);
  const url = readUrl(record.url);
  const callsModel = meteredApi(record.method, url) !== undefined;
  const unread = callsModel && !record.hosted && record.decision === "deny" && record.policy_hash === policy.hash;
  if (narrowest.needless && unread) return { reason: UNREADABLE_CALL };
  if (!narrowest.change?.allow) return narrowest;

  const offer = offerFor(record);
  const offered = offer && !(offer.wholeHost && isGuarded(url.host, policy)) && await tried(offer, asked, policy);
  if (offered) return offered;
  if (record.url.endsWith("service=git-receive-pack")) {
    return { ...narrowest, reason: "This lets git begin a push. Its refs come next, and need an allow of their own." };
  }
  if (!callsModel) return narrowest;
  // Not the provider's preset with this `url`: that would send the user's key to a host of the agent's choosing.
  const allow = narrowest.change.allow.map((rule) => ({ ...rule, when: { hosted: ["none"], ...rule.when } }));
  return { ...narrowest, change: { ...narrowest.change, allow } };
}

/** An agent can call itself npm, and must not gain all of a host that the policy opens only in part. */
function isGuarded(host: string, { rules, secrets }: Policy): boolean {
  return rules.names(host) || listingHost(secrets, host).length > 0;
}

async function tried({ change, what }: Offer, record: TrafficRecord, policy: Policy): Promise<Proposal | undefined> {
  const changed = restorePolicy({ ...policy.sources, text: withChange(policy.text, change) });
  const rest = await proposeForRecord(record, changed);
  const enough = rest.needless || (rest.change && !rest.change.allow);
  return enough ? { change: { ...change, ...rest.change }, reason: `This allows ${what}.` } : undefined;
}
