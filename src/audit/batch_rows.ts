/**
 * Joins the journal's openings and outcomes into the rows that COPY reads. It goes by offsets and keeps nothing of a
 * row but its digest, since strings that outlive a batch's first query cost more to collect than to load.
 */
import { Buffer } from "node:buffer";
import type { Slice } from "../http/slices.ts";
import { ID_END, NULL, OPENING, OPENING_COLUMNS, OUTCOME, OUTCOME_COLUMNS } from "./line.ts";
import type { AuditRecord } from "./record.ts";
import { COPIED, countedOf, FIRST_CHANGED } from "./row.ts";
import { digestOf, type Opened } from "./seal.ts";

/** More than a row can have beside the text of its lines. */
const ADDED_BYTES = 64;
const TAB = 9;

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
export function rowsOf({ bytes: lines, text }: Slice, batch: number, count: (record: AuditRecord) => void): BatchRows {
  const { openings, outcomes, damaged } = sorted(text);
  // The rows follow the lines in one buffer, where copying a column needs no view of it.
  const bytes = Buffer.allocUnsafe(2 * lines.length + openings.size * ADDED_BYTES);
  bytes.set(lines);
  let at = lines.length;
  const write = (word: string): void => {
    for (let index = 0; index < word.length; index++) bytes[at++] = word.charCodeAt(index);
  };
  const [ended, running] = [`${batch}\t${batch}\n`, `${batch}\t${NULL}\n`];
  /** Where each column of a row starts and ends. One that ends at 0 is null. */
  const [starts, ends] = [0, 1].map(() => new Int32Array(COPIED.length - 2));
  const column = (place: number): string => ends[place] === 0 ? NULL : text.slice(starts[place], ends[place]);
  const opened: Opened[] = [];
  const unfinished: string[] = [];
  for (const [id, opening] of openings) {
    const outcome = outcomes.get(id);
    ends.fill(0);
    take(text, opening, 0, 0, starts, ends);
    if (outcome) take(text, outcome, 1, FIRST_CHANGED, starts, ends);
    else unfinished.push(id);
    outcomes.delete(id);
    const start = at;
    for (let place = 0; place < ends.length; place++) {
      if (ends[place] === 0) write(NULL);
      else {
        bytes.copyWithin(at, starts[place], ends[place]);
        at += ends[place] - starts[place];
      }
      bytes[at++] = TAB;
    }
    write(outcome ? ended : running);
    opened.push([id, digestOf(bytes.subarray(start, at - 1))]);
    count(countedOf(column));
  }
  const late = new Map(outcomes.entries().map(([id, edges]) => [id, text.slice(edges[0], edges.at(-1))]));
  return { bytes: bytes.subarray(lines.length, at), opened, unfinished, late, damaged };
}

/** The offsets of a line's kind, of each tab, and of its end. Its columns lie between them. */
type Edges = number[];

function sorted(text: string): { openings: Map<string, Edges>; outcomes: Map<string, Edges>; damaged: string[] } {
  const [openings, outcomes] = [new Map<string, Edges>(), new Map<string, Edges>()];
  const damaged: string[] = [];
  for (let start = 0, tab = text.indexOf("\t"), end; (end = text.indexOf("\n", start)) >= 0; start = end + 1) {
    const edges = [start];
    for (; tab >= 0 && tab < end; tab = text.indexOf("\t", tab + 1)) edges.push(tab);
    const kind = edges[1] === start + ID_END ? text[start] : undefined;
    const columns = edges.push(end) - 1;
    const id = text.slice(start + 1, start + ID_END);
    if (kind === OPENING && columns === OPENING_COLUMNS.length) openings.set(id, edges);
    else if (kind === OUTCOME && columns === OUTCOME_COLUMNS.length) outcomes.set(id, edges);
    else if (end > start) damaged.push(text.slice(start, end));
  }
  return { openings, outcomes, damaged };
}

/** Puts a line's columns from `first` on into a row from `into` on, except those that are null. */
function take(text: string, edges: Edges, first: number, into: number, starts: Int32Array, ends: Int32Array): void {
  for (let column = first; column < edges.length - 1; column++, into++) {
    const [start, end] = [edges[column] + 1, edges[column + 1]];
    if (end - start === NULL.length && text.startsWith(NULL, start)) continue;
    starts[into] = start;
    ends[into] = end;
  }
}
