/** Deletes old traffic. Labelled records stay where they are, so every reader still finds them. */
import type { Sql } from "postgres";
import { surelyAgo } from "./clock.ts";
import { firstIdAt } from "./id.ts";
import { WEEK_MS } from "./partitions.ts";
import { startOf } from "./rollup.ts";
import { lockBatches, nextBatch, type Sealer } from "./sealer.ts";

/** Records go a whole week at a time, once all of that week is older than `retainMs`. */
export async function dropOlderThan(sealer: Sealer, retainMs: number): Promise<void> {
  const { sql } = sealer;
  const cutoff = new Date(await surelyAgo(sql, retainMs));
  const end = startOf(cutoff.getTime(), WEEK_MS);
  const weeks = await sql`
    select tablename as name from pg_tables where schemaname = 'crabtrap' and tablename ~ '^records_[0-9]+$'`;
  const old = weeks.map(({ name }) => Number(name.slice("records_".length))).filter((week) => week * WEEK_MS < end);
  await sealDrop(sealer, end, old.length > 0);
  for (const week of old) await dropWeek(sql, `crabtrap.records_${week}`, week * WEEK_MS);
  await dropSeals(sql, end);
  await sql`delete from crabtrap.tallies where start < ${end}`;
  await sql`
    delete from crabtrap.job_spans where last_id < ${firstIdAt(new Date(end))}
    and not exists (select from crabtrap.labels where id between first_id and last_id)`;
  await sql`delete from crabtrap.approvals where created_at < ${cutoff} and (closed or expires_at < now())`;
  await sql`delete from crabtrap.eval_runs where updated_at < ${cutoff}`;
}

/** Says under the key, and before it happens, that what is older than `end` may be gone. */
function sealDrop(sealer: Sealer, end: number, hasRecords: boolean): Promise<void> {
  return sealer.commit(async (sql, seal) => {
    await lockBatches(sql);
    const [{ said, has_seals }] = await sql`
      select exists (select from crabtrap.seals where dropped_before >= ${end}) as said,
        (select time < ${end} from crabtrap.seals order by position limit 1) as has_seals`;
    if (!said && (hasRecords || has_seals)) await seal(sql, { batch: await nextBatch(sql), dropped_before: end });
  });
}

/** Each chain keeps its last old seal, which shows that the gap before it is old. So does each record that stays. */
async function dropSeals(sql: Sql, end: number): Promise<void> {
  await sql`
    with old as (
      select chain, max(number) as last from crabtrap.seals
      where position < (select position from crabtrap.seals where time >= ${end} order by position limit 1)
      group by chain
    )
    delete from crabtrap.seals using old where seals.chain = old.chain and number < old.last
    and not exists (select from crabtrap.records where id between first_id and last_id and batch = seals.batch offset 0)
    and not exists (select from crabtrap.records where id between first_amended and last_amended offset 0)`;
}

async function dropWeek(sql: Sql, table: string, start: number): Promise<void> {
  const within = sql`id >= ${firstIdAt(new Date(start))} and id < ${firstIdAt(new Date(start + WEEK_MS))}`;
  const [{ due }] = await sql`
    select exists (
      select from crabtrap.records where ${within} and id not in (select id from crabtrap.labels where ${within})
    ) as due`;
  if (!due) return;
  await sql.begin("isolation level read committed", async (sql) => {
    // Everyone queues behind this lock, so it gives way to a long query such as a backup.
    await sql`set local lock_timeout = '2s'`;
    await sql`lock table only crabtrap.records`;
    const kept = await sql`
      update crabtrap.labels
      set record = coalesce((select to_jsonb(records) from crabtrap.records where id = labels.id), record)
      where ${within}`;
    await sql.unsafe(`drop table if exists ${table}`);
    if (kept.count === 0) return;
    await sql`select crabtrap.add_week(${start / WEEK_MS})`;
    await sql`
      insert into crabtrap.records
      select copy.* from (select record from crabtrap.labels where ${within}) as labelled,
        jsonb_populate_record(null::crabtrap.records, record) as copy`;
  });
}
