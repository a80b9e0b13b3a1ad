import { withChange } from "../policy/change.ts";
import { type Policy, restorePolicy } from "../policy/policy.ts";
import { offerFor } from "../presets/offer.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";
import { type Proposal, proposeForRecord } from "./propose.ts";

/** As `proposeForRecord`, but a package's whole registry is offered in place of a rule for one package. */
export async function proposeWithPresets(record: TrafficRecord, policy: Policy): Promise<Proposal> {
  const narrowest = await proposeForRecord(record, policy);
  const offer = narrowest.change?.allow && offerFor(record);
  if (!offer) return narrowest;
  const changed = restorePolicy({ ...policy.sources, text: withChange(policy.text, offer.change) });
  const rest = await proposeForRecord(record, changed);
  const enough = rest.needless || (rest.change && !rest.change.allow);
  return enough ? { change: { ...offer.change, ...rest.change }, reason: `This allows ${offer.what}.` } : narrowest;
}
