/** Stores journal lines as rows, with their counts and their seal. */
import { finished } from "node:stream/promises";
import type { TransactionSql } from "postgres";
import { type Slice, sliceOf } from "../http/slices.ts";
import { amend } from "./amend.ts";
import { type BatchRows, rowsOf } from "./batch_rows.ts";
import { JobCounts } from "./job_spans.ts";
import { addWeeks } from "./partitions.ts";
import { Rollup } from "./rollup.ts";
import { COPIED } from "./row.ts";
import { listBatch, lockBatches, nextBatch, type Sealing } from "./sealer.ts";

/** CSV with a quote that never occurs takes every field as it stands, backslashes too. */
const COPY = `copy crabtrap.records (${COPIED})
  from stdin (format csv, delimiter E'\\t', quote E'\\x01', null E'\\\\N')`;

/** The classes of SQLSTATE that blame the data: a bad value, a broken constraint, a limit. */
const BAD_DATA = /^(22|23|54)/;

/** Stores what it can, and returns the lines that are no records. `writer` names the process that wrote them. */
export async function storeLines(sql: TransactionSql, lines: Slice, writer: string, seal: Sealing): Promise<string[]> {
  try {
    return await sql.savepoint((sql) => store(sql, lines, writer, seal));
  } catch (error) {
    if (!BAD_DATA.test((error as { code?: string }).code ?? "")) throw error;
    const { bytes, text } = lines;
    const cut = text.lastIndexOf("\n", (text.length >> 1) - 1) + 1 || text.indexOf("\n") + 1;
    if (cut === text.length) return [text.slice(0, -1)];
    return [
      ...await storeLines(sql, sliceOf(bytes.subarray(0, cut)), writer, seal),
      ...await storeLines(sql, sliceOf(bytes.subarray(cut)), writer, seal),
    ];
  }
}

async function store(sql: TransactionSql, lines: Slice, writer: string, seal: Sealing): Promise<string[]> {
  const batch = await nextBatch(sql);
  const [rollup, jobs] = [new Rollup(), new JobCounts()];
  const rows = rowsOf(lines, batch, (record) => {
    rollup.add(record);
    jobs.add(record);
  });
  const { opened, late, damaged } = rows;
  if (opened.length > 0) await insert(sql, rows, writer);
  await lockBatches(sql);
  const { changes, amended, bytes: earlier } = await amend(sql, late, batch);
  await rollup.store(sql, changes);
  await jobs.store(sql, changes);
  await listBatch(sql, batch, opened, amended);
  if (opened.length + amended.length > 0) {
    // What the database refuses now is no fault of these lines.
    await seal(sql, { batch, opened, amended, bytes: lines.bytes.length + earlier }).catch((error) => {
      throw BAD_DATA.test(error.code ?? "") ? new Error(`it refuses their seal: ${error.message}`) : error;
    });
  }
  return damaged;
}

async function insert(sql: TransactionSql, { bytes, opened, unfinished }: BatchRows, writer: string): Promise<void> {
  await addWeeks(sql, opened.values().map(([id]) => id));
  await finished((await sql.unsafe(COPY).writable()).end(bytes));
  if (unfinished.length === 0) return;
  await sql`
    insert into crabtrap.unfinished select unnest(string_to_array(${unfinished.join()}, ',')::uuid[]), ${writer}
    on conflict do nothing`;
}
