import { withChange } from "../policy/change.ts";
import { type Policy, restorePolicy } from "../policy/policy.ts";
import { offerFor } from "../presets/offer.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";
import { type Proposal, proposeForRecord } from "./propose.ts";

/** As `proposeForRecord`, but a preset is offered where one fits, such as a registry in place of one package. */
export async function proposeWithPresets(record: TrafficRecord, policy: Policy): Promise<Proposal> {
  const narrowest = await proposeForRecord(record, policy);
  const offer = narrowest.change?.allow && offerFor(record);
  if (!offer) return narrowest;
  const changed = restorePolicy({ ...policy.sources, text: withChange(policy.text, offer.change) });
  // Where no rule has read a model call, it is taken for a plain one. If it is not, its next denial says what it asks.
  const rest = await proposeForRecord({ ...record, hosted: record.hosted ?? [] }, changed);
  const enough = rest.needless || (rest.change && !rest.change.allow);
  return enough ? { change: { ...offer.change, ...rest.change }, reason: `This allows ${offer.what}.` } : narrowest;
}
