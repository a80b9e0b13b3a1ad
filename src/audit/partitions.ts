/** `crabtrap.records` has a partition for each week that has records, numbered from 1970. */
import type { TransactionSql } from "postgres";
import { timeOfId } from "./id.ts";

export const WEEK_MS = 604_800_000;

/** Makes the partitions that these ids need. */
export async function addWeeks(sql: TransactionSql, ids: Iterable<string>): Promise<void> {
  const weeks = new Set<number>();
  let millisecond = "-";
  for (const id of ids) if (!id.startsWith(millisecond)) weeks.add(weekOf(millisecond = id.slice(0, 13)));
  for (const week of weeks) {
    // COPY refuses a damaged id.
    if (week >= 0) await sql`select crabtrap.add_week(${week})`;
  }
}

const weekOf = (id: string): number => Math.floor(timeOfId(id) / WEEK_MS);
