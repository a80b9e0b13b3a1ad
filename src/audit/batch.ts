/** Stores journal lines as rows. Lines are bytes held as Latin-1 text, which is the cheapest to cut and join. */
import { finished } from "node:stream/promises";
import type { TransactionSql } from "postgres";
import { amend, withOutcome } from "./amend.ts";
import { upgradedLine } from "./format_1.ts";
import { countForJobs } from "./job_spans.ts";
import { AMENDABLE, bytesOf, ID_END, NULL, OPENING, OUTCOME, RESULT_COLUMNS } from "./line.ts";
import { addWeeks } from "./partitions.ts";
import type { AuditRecord } from "./record.ts";
import { Rollup } from "./rollup.ts";
import { COPIED, countedOf } from "./row.ts";
import { digestOf, endsOf, type Opened } from "./seal.ts";
import { nextBatch, type Sealing, takeTurn } from "./sealer.ts";

/** CSV with a quote that never occurs takes every field as it stands, backslashes too. */
const COPY = `copy crabtrap.records (${COPIED})
  from stdin (format csv, delimiter E'\\t', quote E'\\x01', null E'\\\\N')`;

const NO_AMENDMENT = `\t${NULL}`.repeat(AMENDABLE.length) + "\t";
const NO_RESULT = `\t${NULL}`.repeat(RESULT_COLUMNS.length);

/** The classes of SQLSTATE that blame the data: a bad value, a broken constraint, a limit. */
const BAD_DATA = /^(22|23|54)/;

/** Stores what it can, and returns the lines that are no records. `writer` names the process that wrote them. */
export async function storeLines(
  sql: TransactionSql,
  lines: string[],
  writer: string,
  seal: Sealing,
): Promise<string[]> {
  try {
    return await sql.savepoint((sql) => store(sql, lines, writer, seal));
  } catch (error) {
    if (!BAD_DATA.test((error as { code?: string }).code ?? "")) throw error;
    if (lines.length === 1) return lines;
    const half = lines.length >> 1;
    return [
      ...await storeLines(sql, lines.slice(0, half), writer, seal),
      ...await storeLines(sql, lines.slice(half), writer, seal),
    ];
  }
}

async function store(sql: TransactionSql, lines: string[], writer: string, seal: Sealing): Promise<string[]> {
  const openings = new Map<string, string>();
  const outcomes = new Map<string, string>();
  const damaged: string[] = [];
  for (const line of lines.map(upgradedLine)) {
    const kind = line[ID_END] === "\t" ? line[0] : undefined;
    if (kind === OPENING) openings.set(line.slice(1, ID_END), line);
    else if (kind === OUTCOME) outcomes.set(line.slice(1, ID_END), line);
    else if (line !== "") damaged.push(line);
  }
  const batch = await nextBatch(sql);
  const { added, opened } = await insert(sql, openings, outcomes, batch, writer);
  await takeTurn(sql);
  const { changes, amended, bytes: earlier } = await amend(sql, outcomes, batch);
  const rollup = new Rollup();
  for (const record of added) rollup.add(record);
  await rollup.store(sql, changes);
  await countForJobs(sql, added, changes);
  const [first, last] = endsOf(opened);
  if (first) await sql`insert into crabtrap.batches (batch, first_id, last_id) values (${batch}, ${first}, ${last})`;
  const bytes = lines.reduce((sum, line) => sum + line.length, earlier);
  if (opened.length + amended.length > 0) {
    // What the database refuses now is no fault of these lines.
    await seal(sql, { batch, opened, amended, bytes }).catch((error) => {
      throw BAD_DATA.test(error.code ?? "") ? new Error(`it refuses their seal: ${error.message}`) : error;
    });
  }
  return damaged;
}

/** Takes from `outcomes` those that it joins to their openings. */
async function insert(
  sql: TransactionSql,
  openings: Map<string, string>,
  outcomes: Map<string, string>,
  batch: number,
  writer: string,
): Promise<{ added: AuditRecord[]; opened: Opened[] }> {
  if (openings.size === 0) return { added: [], opened: [] };
  await addWeeks(sql, openings.keys());
  const [ended, running] = [`\t${batch}\t${batch}`, `${NO_RESULT}\t${batch}\t${NULL}`];
  const rows: string[] = [];
  const unfinished: string[] = [];
  for (const [id, opening] of openings) {
    const outcome = outcomes.get(id);
    rows.push(outcome ? joined(opening, outcome) + ended : opening.slice(1) + running);
    if (!outcomes.delete(id)) unfinished.push(id);
  }
  const bytes = bytesOf(`${rows.join("\n")}\n`);
  await finished((await sql.unsafe(COPY).writable()).end(bytes));
  if (unfinished.length > 0) {
    await sql`
      insert into crabtrap.unfinished select unnest(string_to_array(${unfinished.join()}, ',')::uuid[]), ${writer}
      on conflict do nothing`;
  }
  let at = 0;
  const opened = [...openings.keys()].map((id, index): Opened => {
    const start = at;
    at += rows[index].length + 1;
    return [id, digestOf(bytes.subarray(start, at - 1))];
  });
  return { added: rows.map(countedOf), opened };
}

function joined(opening: string, outcome: string): string {
  return outcome.startsWith(NO_AMENDMENT, ID_END)
    ? opening.slice(1) + outcome.slice(ID_END + NO_AMENDMENT.length - 1)
    : withOutcome((opening.slice(1) + NO_RESULT).split("\t"), outcome).join("\t");
}
