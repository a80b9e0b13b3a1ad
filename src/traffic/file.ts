/** Reads a traffic file: one JSON object a line, as `audit --format json` prints them. */
import { setImmediate } from "node:timers/promises";
import { withCodes } from "../audit/format_1.ts";
import { type AuditRecord, FIELDS, type RecordField } from "../audit/record.ts";
import { causeOf, UserError } from "../errors.ts";
import type { Header } from "../http/message.ts";
import { ACTIONS, CODES, DECIDERS } from "../policy/decision.ts";
import type { JobFacts } from "../request/facts.ts";
import type { Filter } from "./filter.ts";
import { timeOf } from "./time.ts";

export type TrafficRecord = Partial<AuditRecord> & Pick<AuditRecord, "method" | "url" | "headers"> & {
  facts?: JobFacts;
};

const MAX_LINE_LENGTH = 32 * 1024 * 1024;

const isText = (value: unknown): boolean => typeof value === "string";
const isTexts = (value: unknown): boolean => Array.isArray(value) && value.every(isText);
const areReads = (reads: unknown): boolean =>
  Array.isArray(reads) && reads.every((read) => isTexts([read?.rule, read?.method, read?.url]));
const isObject = (value: unknown): boolean => typeof value === "object" && !Array.isArray(value);
const isNote = ([name, note]: [string, unknown]): boolean =>
  name === "again" ? note !== null && isObject(note) : note === true || Array.isArray(note);
const oneOf = (words: readonly string[]): Check => [(value) => words.includes(value as string), words.join(" or ")];
type Check = [passes: (value: unknown) => boolean, wanted: string];

const KIND_CHECKS: Record<RecordField["kind"], Check> = {
  word: [isText, "text"],
  text: [isText, "text"],
  time: [
    (value) => isText(value) && /^\d{4}-\d\d-\d\d/.test(value as string) && !Number.isNaN(timeOf(value as string)),
    "an ISO date",
  ],
  json: [isObject, "an object"],
  flag: [(value) => typeof value === "boolean", "true or false"],
  number: [Number.isFinite, "a number"],
  count: [Number.isFinite, "a number"],
};

/** By hand, since a schema library takes longer than all else that `stats` does with a line. */
const CHECKS = new Map(Object.entries<Check>({
  ...Object.fromEntries(Object.entries(FIELDS).map(([name, { kind }]) => [name, KIND_CHECKS[kind]])),
  headers: [
    (value) => Array.isArray(value) && value.every((pair) => Array.isArray(pair) && isText(pair[0]) && isText(pair[1])),
    "a list of [name, value]",
  ],
  leaks: [(value) => Array.isArray(value) && value.every((leak) => isText(leak?.kind)), "a list of findings"],
  hosted: [isTexts, "a list of names"],
  notes: [
    (notes) => isObject(notes) && Object.entries(notes!).every(isNote),
    "the object that the proxy wrote",
  ],
  facts: [(facts) => isObject(facts) && areReads((facts as JobFacts).reads ?? []), "the object that the proxy wrote"],
  decision: oneOf(ACTIONS),
  decided_by: oneOf(DECIDERS),
  code: oneOf(CODES),
  label: oneOf(["allow", "deny"]),
}));

export async function* filePages(path: string, filter: Filter): AsyncIterable<TrafficRecord[]> {
  let number = 0;
  for await (const lines of linesOf(path)) {
    const page: TrafficRecord[] = [];
    for (const line of lines) {
      number++;
      // Trimming also takes a CR, and the BOM of each file that was joined to this one.
      const text = line.trim();
      if (text === "") continue;
      const record = readRecord(text, path, number);
      if (passes(record, filter)) page.push(record);
    }
    if (page.length > 0) yield page;
  }
}

/** The whole id of the job that a filter names by its end, or as `last`: the one that began latest. */
export async function jobIn(path: string, { job, agent }: Filter): Promise<string | undefined> {
  if (job === undefined) return undefined;
  const jobs = new Set<string>();
  for await (const page of filePages(path, { agent })) for (const record of page) if (record.job) jobs.add(record.job);
  const found = job === "last" ? [...jobs].slice(-1) : [...jobs].filter((id) => id.endsWith(job));
  if (found.length === 1) return found[0];
  throw new UserError(`${path} has ${found.length === 0 ? "no job" : "several jobs"} that --job ${job} could mean.`);
}

async function* linesOf(path: string): AsyncIterable<string[]> {
  const [chunk, decoder] = [new Uint8Array(96 * 1024), new TextDecoder()];
  let rest = "";
  try {
    if (!Deno.statSync(path).isFile) throw new Error("it must be a file, since it is read more than once");
    using file = Deno.openSync(path);
    // Blocking reads, since waiting for each chunk takes five times as long as reading and decoding it.
    for (let length; (length = file.readSync(chunk));) {
      const lines = decoder.decode(chunk.subarray(0, length), { stream: true }).split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop()!;
      if (rest.length > MAX_LINE_LENGTH) throw new Error("it has a line of more than 32 MiB");
      yield lines;
      // A replay's calls to the judge must go on meanwhile.
      await setImmediate();
    }
  } catch (error) {
    throw new UserError(`Cannot read the traffic file ${path}: ${causeOf(error)}.`);
  }
  yield [rest + decoder.decode()];
}

function readRecord(text: string, path: string, number: number): TrafficRecord {
  const bad = (why: string): UserError => new UserError(`${path}:${number}: ${why}.`);
  let record;
  try {
    record = JSON.parse(text);
  } catch {
    throw bad(
      text.includes("\0")
        ? "this is not UTF-8 text; save the file as UTF-8"
        : `this is not one whole JSON object; write one a line (jq -c '.[]' converts a list)`,
    );
  }
  if (!isText(record?.method) || !isText(record.url)) throw bad('this line needs a "method" and a "url"');
  if (record.headers && isObject(record.headers)) record.headers = Object.entries(record.headers) as Header[];
  for (const name in record) {
    const value = record[name], check = CHECKS.get(name);
    if (!check) continue;
    if (value === null) record[name] = NULLABLE.includes(name) ? null : undefined;
    else if (!check[0](value)) throw bad(`"${name}" must be ${check[1]}`);
  }
  // The proxy also logs what it refused as malformed.
  if (record.decided_by !== "guard" && !/^(?:http|ws)s?:\/\//i.test(record.url)) {
    throw bad('"url" must begin with https:// or http://');
  }
  record.method = record.method.trim().toUpperCase();
  if (record.decided_by !== "guard" && !/^[A-Z-]+$/.test(record.method)) {
    throw bad('"method" must be an HTTP method, such as GET');
  }
  record.headers ??= [];
  return withCodes(record);
}

const NULLABLE = ["status", "duration_ms", "label"];

/** A line without an agent or a time passes those filters. */
function passes(record: TrafficRecord, { since, until, agent, job, decision, method, url }: Filter): boolean {
  const time = (since || until) && record.time ? timeOf(record.time) : NaN;
  return !(time < Number(since)) && !(time >= Number(until)) &&
    (!agent || (record.agent ?? agent) === agent) &&
    (!job || record.job === job) &&
    (!decision || record.decision === decision) &&
    (!method || record.method === method) &&
    (!url || record.url.toLowerCase().includes(url.toLowerCase()));
}
