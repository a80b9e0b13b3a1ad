/** Counts the denials that no digest has covered. It goes by load order, since an old record can arrive late. */
import type { Sql } from "postgres";
import { COLUMNS, recordOf } from "../audit/row.ts";
import { endpointOf } from "../request/endpoint.ts";
import type { Denials } from "./alert_messages.ts";

/** Past this many endpoints, denials at new ones are only counted. */
const MAX_GROUPS = 1000;

export interface Digest {
  groups: Denials[];
  total: number;
  /** Of the last batch that it covers. */
  position: string;
}

/** It calls `progress` before each batch. */
export async function readDigest(sql: Sql, progress: () => Promise<void>): Promise<Digest | undefined> {
  const batches = await sql`
    select batches.position, batch, greatest(batches.first_id, alerts.first_id) as first_id, last_id
    from crabtrap.alerts join crabtrap.batches on batches.position > alerts.position
    order by batches.position`;
  if (batches.length === 0) return undefined;
  const groups = new Map<string, Denials>();
  let total = 0;
  for (const { batch, first_id, last_id } of batches) {
    if (first_id > last_id) continue;
    await progress();
    const rows = await sql`
      select ${sql.unsafe(COLUMNS.counted)} from crabtrap.records
      where id between ${first_id} and ${last_id} and batch = ${batch} and decision = 'deny' order by id`;
    total += rows.length;
    for (const record of rows.map(recordOf)) {
      const { agent, id, reason } = record;
      const endpoint = endpointOf(record);
      const key = JSON.stringify([agent, endpoint]);
      const group = groups.get(key);
      if (group) group.count++;
      else if (groups.size < MAX_GROUPS) groups.set(key, { agent, endpoint, count: 1, id, reason });
    }
  }
  return { groups: [...groups.values()], total, position: batches.at(-1)!.position };
}
