/** Requests that wait for a person have no record yet, so lists take them from the approvals. */
import type { Sql } from "postgres";
import type { AuditRecord } from "../audit/record.ts";
import { pendingApprovals } from "../people/approvals.ts";
import type { Filter } from "../traffic/filter.ts";
import { sifted, spellings } from "../traffic/search.ts";

/** Newest first, as summaries of records. */
export async function heldRequests(sql: Sql, filter: Filter): Promise<AuditRecord[]> {
  const { agents, since, until, job, url, decided_by, rule, label, counted_as, first_id } = filter;
  if (rule || counted_as || first_id || (label && label !== "none") || (decided_by && decided_by !== "person")) {
    return [];
  }
  const held = (await pendingApprovals(sql)).filter((asked) =>
    asked.kind === "ask" && (agents?.includes(asked.agent) ?? true) &&
    (["agent", "method"] as const).every((name) => !filter[name] || asked[name] === filter[name]) &&
    (!job || asked.job?.endsWith(job)) &&
    (!url || spellings(url).some((text) => asked.url.toLowerCase().includes(text))) &&
    (!since || new Date(asked.created_at) >= since) && (!until || new Date(asked.created_at) < until)
  );
  const waiting = {
    decision: "ask",
    decided_by: "person",
    code: "pending",
    status: null,
    duration_ms: null,
    label: null,
  };
  const records = held.map(({ id, created_at: time, agent, job, method, url, reason }) =>
    ({ id, time, agent, job, method, url, reason, ...waiting }) as AuditRecord
  );
  return sifted(records.reverse(), filter);
}
