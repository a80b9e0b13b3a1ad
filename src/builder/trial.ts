/** Tries a policy on held-out traffic, through the proxy's own `decide` and with no judge. */
import { rehearse } from "../decide/rehearse.ts";
import type { Policy } from "../policy/policy.ts";
import { counted } from "../text.ts";
import { NotRecorded } from "../request/notes.ts";
import { recordedRequest } from "../traffic/recorded_request.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";
import { wasAllowed } from "./past.ts";

export async function heldOutReport(policy: Policy, records: TrafficRecord[]): Promise<string> {
  if (records.length === 0) {
    return "Held-out traffic: none, as there is too little. Agreement and judge rate are unknown.";
  }
  let [decided, agreed] = [0, 0];
  for (const record of records) {
    const decision = await rehearse(recordedRequest(record), policy).catch((error) => {
      if (!(error instanceof NotRecorded)) throw error;
    });
    if (decision?.decided_by !== "rule" && decision?.decided_by !== "guard") continue;
    decided++;
    if ((decision.decision === "allow") === (record.label ? record.label === "allow" : wasAllowed(record))) agreed++;
  }
  const percent = (part: number, whole: number): string => `${(100 * part / whole).toFixed(1)}%`;
  const agreement = decided > 0
    ? `agreement ${percent(agreed, decided)} on the ${decided} that rules decide`
    : "rules decide none";
  return `Held-out traffic, ${requests(records.length)}: ${agreement}; judge rate ${
    percent(records.length - decided, records.length)
  }.`;
}

export const requests = (count: number): string => counted(count, "request");
