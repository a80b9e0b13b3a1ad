/**
 * Joins the journal's openings and outcomes into the rows that COPY reads. It goes by offsets and keeps nothing of a
 * row but its digest, since strings that outlive a batch's first query cost more to collect than to load.
 */
import { Buffer } from "node:buffer";
import type { Slice } from "../http/slices.ts";
import { ID_END, NULL, OPENING, OPENING_COLUMNS, OUTCOME, OUTCOME_COLUMNS, RESULT_COLUMNS } from "./line.ts";
import type { AuditRecord } from "./record.ts";
import { COPIED, countedOf, FIRST_CHANGED } from "./row.ts";
import { digestOf, type Opened } from "./seal.ts";

/** More than a row can have beside the text of its lines. */
const ADDED_BYTES = 64;
const TAB = 9;
const NO_RESULT = `${NULL}\t`.repeat(RESULT_COLUMNS.length);

export interface BatchRows {
  bytes: Buffer;
  opened: Opened[];
  /** The ids of the rows that have no outcome yet. */
  unfinished: string[];
  /** By id, the outcomes of records that an earlier batch has stored. */
  late: Map<string, string>;
  damaged: string[];
}

/** The lines are whole, and in today's columns. */
export function rowsOf(
  { bytes: lines, text }: Slice,
  batch: number,
  counted: (record: AuditRecord) => void,
): BatchRows {
  const { openings, outcomes, damaged } = sorted(text);
  const bytes = Buffer.allocUnsafeSlow(lines.length + openings.size * ADDED_BYTES);
  const source = new Uint8Array(lines.buffer, lines.byteOffset, lines.length);
  let at = 0;
  const [ended, running] = [`${batch}\t${batch}\n`, `${NO_RESULT}${batch}\t${NULL}\n`];
  /** Where each column of a row starts and ends in the lines. */
  const [starts, ends] = [0, 1].map(() => new Int32Array(COPIED.length - 2));
  let count = 0;
  const column = (place: number): string => place < count ? text.slice(starts[place], ends[place]) : NULL;
  const opened: Opened[] = [];
  const unfinished: string[] = [];
  for (const [id, opening] of openings) {
    const outcome = outcomes.get(id);
    count = take(text, opening, 0, 0, starts, ends);
    if (outcome) count = take(text, outcome, 1, FIRST_CHANGED, starts, ends);
    else unfinished.push(id);
    outcomes.delete(id);
    const start = at;
    // Columns that are neighbours in a line are copied together.
    for (let place = 0, from = starts[0]; place < count; place++) {
      if (place + 1 < count && starts[place + 1] === ends[place] + 1) continue;
      bytes.set(source.subarray(from, ends[place]), at);
      at += ends[place] - from;
      bytes[at++] = TAB;
      from = starts[place + 1];
    }
    const rest = outcome ? ended : running;
    for (let index = 0; index < rest.length; index++) bytes[at++] = rest.charCodeAt(index);
    opened.push([id, digestOf(new Uint8Array(bytes.buffer, start, at - 1 - start))]);
    counted(countedOf(column));
  }
  const late = new Map(outcomes.entries().map(([id, edges]) => [id, text.slice(edges[0], edges.at(-1))]));
  return { bytes: bytes.subarray(0, at), opened, unfinished, late, damaged };
}

/** The offsets of a line's kind, of each tab, and of its end. Its columns lie between them. */
type Edges = number[];

function sorted(text: string): { openings: Map<string, Edges>; outcomes: Map<string, Edges>; damaged: string[] } {
  const [openings, outcomes] = [new Map<string, Edges>(), new Map<string, Edges>()];
  const damaged: string[] = [];
  for (let start = 0, tab = text.indexOf("\t"), end; (end = text.indexOf("\n", start)) >= 0; start = end + 1) {
    const edges = [start];
    for (; tab >= 0 && tab < end; tab = nextTab(text, tab)) edges.push(tab);
    const kind = edges[1] === start + ID_END ? text[start] : undefined;
    const columns = edges.push(end) - 1;
    const id = text.slice(start + 1, start + ID_END);
    if (kind === OPENING && columns === OPENING_COLUMNS.length) openings.set(id, edges);
    else if (kind === OUTCOME && columns === OUTCOME_COLUMNS.length) outcomes.set(id, edges);
    else if (end > start) damaged.push(text.slice(start, end));
  }
  return { openings, outcomes, damaged };
}

const [BACKSLASH, LETTER_N] = [...NULL].map((letter) => letter.charCodeAt(0));
const isNull = (text: string, at: number): boolean =>
  text.charCodeAt(at) === BACKSLASH && text.charCodeAt(at + 1) === LETTER_N;

/** Half of all columns are null, and need no search for their end. */
const nextTab = (text: string, tab: number): number =>
  isNull(text, tab + 1) && text.charCodeAt(tab + 3) === TAB ? tab + 3 : text.indexOf("\t", tab + 1);

/** Puts a line's columns from `first` on into a row from `into` on, and returns the row's length. A null amends nothing. */
function take(text: string, edges: Edges, first: number, into: number, starts: Int32Array, ends: Int32Array): number {
  for (let column = first; column < edges.length - 1; column++, into++) {
    const start = edges[column] + 1, end = edges[column + 1];
    if (first > 0 && into < OPENING_COLUMNS.length && end - start === NULL.length && isNull(text, start)) continue;
    starts[into] = start;
    ends[into] = end;
  }
  return into;
}
