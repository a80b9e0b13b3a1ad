/**
 * Counts the denials that no digest has covered. It goes by the batch that made each final, since a record can
 * arrive late, and an allow can become a denial.
 */
import type { Sql } from "postgres";
import { COLUMNS, recordOf } from "../audit/row.ts";
import { endpointOf } from "../request/endpoint.ts";

/** Past this many endpoints, denials at new ones are only counted. */
const MAX_GROUPS = 1000;

/** A record from before seals has no batch that finished it. */
const FINAL_BATCH = "coalesce(finished, case when duration_ms is not null then batch end)";

/** One agent's denials at one endpoint. `id` and `reason` are those of the first. */
export interface Denials {
  agent: string;
  endpoint: string;
  count: number;
  id: string;
  reason: string;
}

export interface Digest {
  groups: Denials[];
  total: number;
  /** The agents that the judge is no longer asked about. */
  cutOff: string[];
  /** Of the last batch that it covers. */
  position: string;
}

/** It calls `progress` before each batch. */
export async function readDigest(sql: Sql, progress: () => Promise<void>): Promise<Digest | undefined> {
  const batches = await sql`
    select batches.position, batch, greatest(least(batches.first_id, first_amended), alerts.first_id) as first_id,
      greatest(batches.last_id, last_amended) as last_id
    from crabtrap.alerts join crabtrap.batches on batches.position > alerts.position
      left join crabtrap.seals using (batch)
    order by batches.position`;
  if (batches.length === 0) return undefined;
  const groups = new Map<string, Denials>();
  const cutOff = new Set<string>();
  let total = 0;
  for (const { batch, first_id, last_id } of batches) {
    if (first_id > last_id) continue;
    await progress();
    const rows = await sql`
      select ${sql.unsafe(COLUMNS.counted)} from crabtrap.records
      where id between ${first_id} and ${last_id} and decision = 'deny' and quiet is not true
        and code is distinct from 'pending' and ${sql.unsafe(FINAL_BATCH)} = ${batch}
      order by id`;
    total += rows.length;
    for (const record of rows.map(recordOf)) {
      const { agent, id, code, reason } = record;
      if (code === "too_many_denials") cutOff.add(agent);
      const endpoint = endpointOf(record);
      const key = JSON.stringify([agent, endpoint]);
      const group = groups.get(key);
      if (group) group.count++;
      else if (groups.size < MAX_GROUPS) groups.set(key, { agent, endpoint, count: 1, id, reason });
    }
  }
  return { groups: [...groups.values()], total, cutOff: [...cutOff], position: batches.at(-1)!.position };
}
