/**
 * Tells how old records are without taking a clock's word for it. A clock that jumps ahead looks just like a time in
 * which nothing ran, so such times count for little.
 */
import type { Sql, TransactionSql } from "postgres";
import { startOf } from "./rollup.ts";

const HOUR_MS = 3_600_000;
/** The most that one pause counts for: a weekend. */
const MAX_PAUSE_MS = 72 * HOUR_MS;

export async function noteTime(sql: Sql | TransactionSql, time: number): Promise<void> {
  await sql`insert into crabtrap.hours_seen values (${startOf(time, HOUR_MS)}) on conflict do nothing`;
}

/** The latest time that is surely `ageMs` ago. */
export async function surelyAgo(sql: Sql, ageMs: number): Promise<number> {
  // The earlier of two clocks, so that one that is wrong deletes nothing early.
  const [{ now }] = await sql`select now()`;
  const present = Math.min(Date.now(), now);
  await noteTime(sql, present);
  const hours = await sql`select start::float8 from crabtrap.hours_seen where start <= ${present} order by start desc`;
  return countBack(present, hours.map(({ start }) => start), ageMs);
}

/** `seen` are the times that the clock has shown, latest first. The longest pause does not count at all. */
export function countBack(present: number, seen: number[], ageMs: number): number {
  let [reached, counted, longest] = [present, 0, 0];
  for (const time of seen) {
    const pause = Math.min(reached - time, MAX_PAUSE_MS);
    counted += Math.min(pause, longest);
    longest = Math.max(pause, longest);
    reached = time;
    if (counted >= ageMs) return reached;
  }
  return Math.max(0, reached - (ageMs - counted));
}
