/** Reads kept runs. */
import { gunzipSync } from "node:zlib";
import type { Row, Sql } from "postgres";
import { reconnecting } from "../db/database.ts";
import { UserError } from "../errors.ts";
import { inSlice, type Result, type Slice } from "./result.ts";
import type { Summary } from "./run.ts";
import type { Counts } from "./tally.ts";

/** So that a slice that matches little still answers quickly. */
const PAGES_A_CALL = 50;

/** A process that was killed cannot say so, and shows only by its silence. */
const COLUMNS = `id, started_at, updated_at, total, done, about, counts, error,
  case when status = 'running' and updated_at < now() - interval '20 seconds' then 'stopped' else status end as status`;

export interface Run {
  id: number;
  started_at: Date;
  updated_at: Date;
  status: "running" | "done" | "stopped" | "failed";
  /** Requests to replay, and how many of them have been. */
  total: number;
  done: number;
  about: { draft: string; draft_hash: string; base?: string; chosen: object };
  counts: Counts | null;
  error: string | null;
}

export interface FullRun extends Run {
  policies: { draft: string; base?: string };
  summary: Summary | null;
}

function runOf(row: Row): Run {
  return { ...row as Run, about: JSON.parse(row.about), counts: JSON.parse(row.counts), error: JSON.parse(row.error) };
}

/** Newest first. */
export async function listRuns(sql: Sql): Promise<Run[]> {
  return (await reconnecting(() => sql`select ${sql.unsafe(COLUMNS)} from crabtrap.eval_runs order by id desc`)).map(
    runOf,
  );
}

export async function getRun(sql: Sql, id: number): Promise<FullRun | undefined> {
  const [row] = await reconnecting(() =>
    sql`select ${sql.unsafe(COLUMNS)}, policies, summary from crabtrap.eval_runs where id = ${id}`
  );
  return row && { ...runOf(row), policies: JSON.parse(row.policies), summary: JSON.parse(row.summary) };
}

/** Results in the order of the traffic. There may be fewer than `limit`, even none, while `next` is not null. */
export async function runResults(
  sql: Sql,
  id: number,
  slice: Slice,
  cursor: string = "0.0",
  limit: number = 100,
): Promise<{ results: Result[]; next: string | null }> {
  if (!/^\d{1,9}\.\d{1,9}$/.test(cursor)) throw new UserError("cursor must be the `next` of an earlier response.");
  const [first, offset] = cursor.split(".").map(Number);
  const pages = await reconnecting(() =>
    sql`
      select number, results from crabtrap.eval_pages
      where run = ${id} and number >= ${first} ${slice.agreement === "changed" ? sql`and changed` : sql``}
      order by number limit ${PAGES_A_CALL}`
  );
  const results: Result[] = [];
  for (const { number, results: packed } of pages) {
    const page: Result[] = JSON.parse(gunzipSync(packed).toString());
    for (let at = number === first ? offset : 0; at < page.length; at++) {
      if (!inSlice(page[at], slice)) continue;
      if (results.length === limit) return { results, next: `${number}.${at}` };
      results.push(page[at]);
    }
  }
  return { results, next: pages.length === PAGES_A_CALL ? `${pages.at(-1)!.number + 1}.0` : null };
}
