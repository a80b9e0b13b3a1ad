/** Stores journal lines as rows. Lines are bytes held as Latin-1 text, which is the cheapest to cut and join. */
import { Buffer } from "node:buffer";
import { finished } from "node:stream/promises";
import type { TransactionSql } from "postgres";
import { latin1Bytes } from "../http/latin1.ts";
import { upgradedLine } from "./format_1.ts";
import { countForJobs } from "./job_spans.ts";
import { AMENDABLE, ID_END, NULL, OPENING, OPENING_COLUMNS, OUTCOME, OUTCOME_COLUMNS, RESULT_COLUMNS } from "./line.ts";
import { addWeeks } from "./partitions.ts";
import type { AuditRecord } from "./record.ts";
import { Rollup } from "./rollup.ts";
import { COLUMNS, countedOf, recordOf } from "./row.ts";

/** CSV with a quote that never occurs takes every field as it stands, backslashes too. */
const COPY = `copy crabtrap.records (${[...OPENING_COLUMNS, ...RESULT_COLUMNS, "batch"]})
  from stdin (format csv, delimiter E'\\t', quote E'\\x01', null E'\\\\N')`;

const NO_AMENDMENT = `\t${NULL}`.repeat(AMENDABLE.length) + "\t";
const NO_RESULT = `\t${NULL}`.repeat(RESULT_COLUMNS.length);

/** The classes of SQLSTATE that blame the data: a bad value, a broken constraint, a limit. */
const BAD_DATA = /^(22|23|54)/;

/** Stores what it can, and returns the lines that are no records. */
export async function storeLines(sql: TransactionSql, lines: string[]): Promise<string[]> {
  try {
    return await sql.savepoint((sql) => store(sql, lines));
  } catch (error) {
    if (!BAD_DATA.test((error as { code?: string }).code ?? "")) throw error;
    if (lines.length === 1) return lines;
    const half = lines.length >> 1;
    return [...await storeLines(sql, lines.slice(0, half)), ...await storeLines(sql, lines.slice(half))];
  }
}

async function store(sql: TransactionSql, lines: string[]): Promise<string[]> {
  const openings = new Map<string, string>();
  const outcomes = new Map<string, string>();
  const damaged: string[] = [];
  for (const line of lines.map(upgradedLine)) {
    const kind = line[ID_END] === "\t" ? line[0] : undefined;
    if (kind === OPENING) openings.set(line.slice(1, ID_END), line);
    else if (kind === OUTCOME) outcomes.set(line.slice(1, ID_END), line);
    else if (line !== "") damaged.push(line);
  }
  const added = openings.size > 0 ? await insert(sql, openings, outcomes) : [];
  await takeTurn(sql);
  const changes = outcomes.size > 0 ? await update(sql, [...outcomes.values()]) : [];
  const rollup = new Rollup();
  for (const record of added) rollup.add(record);
  await rollup.store(sql, changes);
  await countForJobs(sql, added, changes);
  return damaged;
}

/** The lock lasts until the commit: a follower never sees a position before an earlier one, and no count is lost. */
async function takeTurn(sql: TransactionSql): Promise<void> {
  await sql`select pg_advisory_xact_lock(hashtext('crabtrap.batches'))`;
}

/** Takes from `outcomes` those that it joins to their openings. */
async function insert(
  sql: TransactionSql,
  openings: Map<string, string>,
  outcomes: Map<string, string>,
): Promise<AuditRecord[]> {
  await addWeeks(sql, openings.keys());
  const [{ batch }] = await sql`select nextval('crabtrap.batch_numbers') as batch`;
  const end = `\t${batch}\n`;
  const rows: string[] = [];
  let [first, last] = ["g", ""];
  for (const [id, opening] of openings) {
    rows.push(joined(opening, outcomes.get(id)));
    outcomes.delete(id);
    if (id < first) first = id;
    if (id > last) last = id;
  }
  const copy = await sql.unsafe(COPY).writable();
  await finished(copy.end(latin1Bytes(rows.join(end) + end)));
  await takeTurn(sql);
  await sql`insert into crabtrap.batches (batch, first_id, last_id) values (${batch}, ${first}, ${last})`;
  return rows.map(countedOf);
}

function joined(opening: string, outcome?: string): string {
  if (!outcome) return opening.slice(1) + NO_RESULT;
  if (outcome.startsWith(NO_AMENDMENT, ID_END)) {
    return opening.slice(1) + outcome.slice(ID_END + NO_AMENDMENT.length - 1);
  }
  const row = opening.slice(1).split("\t");
  const start = row.length - AMENDABLE.length;
  outcome.split("\t").slice(1).forEach((field, index) => {
    if (field !== NULL || index >= AMENDABLE.length) row[start + index] = field;
  });
  return row.join("\t");
}

/** For outcomes whose openings came in an earlier batch. Returns each record as it was and as it is. */
async function update(sql: TransactionSql, outcomes: string[]): Promise<[AuditRecord, AuditRecord][]> {
  const columns = OUTCOME_COLUMNS;
  const rows = outcomes.map((line) => {
    const fields = Buffer.from(line.slice(1), "latin1").toString().split("\t");
    return Object.fromEntries(columns.map((column, index) => [column, fields[index] === NULL ? null : fields[index]]));
  });
  const changes = columns.slice(1).map((column) => `${column} = coalesce(late.${column}, records.${column})`);
  // The list of ids keeps to the index, even where the table has no statistics yet.
  const ids = rows.map((row) => row.id).sort();
  // The two ends spare the planner every other partition.
  const chosen = sql`records.id between ${ids[0]} and ${ids.at(-1)!}
    and records.id = any(string_to_array(${ids.join()}, ',')::uuid[])`;
  const read = async () =>
    (await sql`select ${sql.unsafe(COLUMNS.counted)} from crabtrap.records where ${chosen} order by id`).map(recordOf);
  const before = await read();
  await sql`
    update crabtrap.records set ${sql.unsafe(changes.join())}
    from json_populate_recordset(null::crabtrap.records, ${JSON.stringify(rows)}::text::json) as late
    where records.id = late.id and ${chosen}`;
  return (await read()).map((after, index) => [before[index], after]);
}
