/** Deletes old traffic. Labelled records stay where they are, so every reader still finds them. */
import type { Sql } from "postgres";
import { surelyAgo } from "./clock.ts";
import { firstIdAt } from "./id.ts";
import { WEEK_MS } from "./partitions.ts";
import { startOf } from "./rollup.ts";

/** Records go a whole week at a time, once all of that week is older than `retainMs`. */
export async function dropOlderThan(sql: Sql, retainMs: number): Promise<void> {
  const cutoff = new Date(await surelyAgo(sql, retainMs));
  const end = startOf(cutoff.getTime(), WEEK_MS);
  const weeks = await sql`
    select tablename as name from pg_tables where schemaname = 'crabtrap' and tablename ~ '^records_[0-9]+$'`;
  for (const { name } of weeks) {
    const start = Number(name.slice("records_".length)) * WEEK_MS;
    if (start < end) await dropWeek(sql, `crabtrap.${name}`, start);
  }
  await sql`delete from crabtrap.tallies where start < ${end}`;
  await sql`
    delete from crabtrap.job_spans where last_id < ${firstIdAt(new Date(end))}
    and not exists (select from crabtrap.labels where id between first_id and last_id)`;
  await sql`delete from crabtrap.approvals where created_at < ${cutoff} and (closed or expires_at < now())`;
  await sql`delete from crabtrap.eval_runs where updated_at < ${cutoff}`;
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
