/** Keeps a tally for each agent's minutes, hours and days, so that no summary has to read the records. */
import type { Sql, TransactionSql } from "postgres";
import { escaped } from "./line.ts";
import { count, type Counted, emptyTally, merge, prune, type TrafficTally } from "./tally.ts";

export const SPANS = [60_000, 3_600_000, 86_400_000];
export const startOf = (time: number, span: number): number => Math.floor(time / span) * span;

const STORED_ENDPOINTS = 250;

export type Logged = Counted & { agent: string; time: string };

interface Period {
  span: number;
  start: number;
  agent: string;
  tally: TrafficTally;
}

const keyOf = ({ span, start, agent }: Omit<Period, "tally">): string => `${span} ${start} ${agent}`;

function written({ rules, endpoints, ...counts }: TrafficTally): string {
  return JSON.stringify({ ...counts, rules: [...rules], endpoints: [...endpoints] });
}

function periodOf({ span, start, agent, tally }: Record<string, string>): Period {
  const { rules, endpoints, ...counts } = JSON.parse(tally);
  return {
    span: Number(span),
    start: Number(start),
    agent: JSON.parse(`"${agent}"`),
    tally: { ...counts, rules: new Map(rules), endpoints: new Map(endpoints) },
  };
}

export async function readPeriods(
  sql: Sql | TransactionSql,
  span: number,
  from: number,
  to: number,
  agent?: string,
): Promise<Period[]> {
  const rows = await sql`
    select * from crabtrap.tallies where span = ${span} and start >= ${from} and start < ${to}
    ${agent ? sql`and agent = ${escaped(agent)}` : sql``} order by start`;
  return rows.map(periodOf);
}

/** The minutes of one batch. */
export class Rollup {
  #minutes = new Map<string, Period>();
  #current?: Period;

  add(record: Logged): void {
    const time = Date.parse(record.time);
    const [span, start, agent] = [SPANS[0], startOf(time, SPANS[0]), record.agent];
    // Only a damaged line has no time.
    if (Number.isNaN(time)) return;
    if (this.#current?.start !== start || this.#current.agent !== agent) {
      this.#current = periodIn(this.#minutes, { span, start, agent });
    }
    count(this.#current.tally, record, time);
  }

  /** Adds the batch to the stored tallies, and counts again the records that it changed, given as before and after. */
  async store(sql: TransactionSql, changes: [Logged, Logged][]): Promise<void> {
    const minutes = [...this.#minutes.values()].sort((a, b) => a.start - b.start);
    const places = (time: number, agent: string) => SPANS.map((span) => ({ span, start: startOf(time, span), agent }));
    const periods = new Map<string, Period>();
    for (const { start, agent } of minutes) places(start, agent).forEach((place) => periodIn(periods, place));
    for (const [{ time, agent }] of changes) {
      places(Date.parse(time), agent).forEach((place) => periodIn(periods, place));
    }
    if (periods.size === 0) return;

    const rows = (tally: (period: Period) => string | null) =>
      sql`json_populate_recordset(null::crabtrap.tallies, ${
        JSON.stringify(
          [...periods.values()].map((period) => ({ ...period, agent: escaped(period.agent), tally: tally(period) })),
        )
      }::text::json)`;
    const stored = await sql`
      select found.* from ${rows(() => null)} as wanted, lateral (
        select * from crabtrap.tallies where (span, start, agent) = (wanted.span, wanted.start, wanted.agent) limit 1
      ) as found`;
    for (const period of stored.map(periodOf)) periods.set(keyOf(period), period);

    for (const { start, agent, tally } of minutes) {
      prune(tally, STORED_ENDPOINTS);
      for (const place of places(start, agent)) merge(periodIn(periods, place).tally, tally);
    }
    for (const [before, after] of changes) {
      const time = Date.parse(before.time);
      for (const place of places(time, before.agent)) {
        count(periodIn(periods, place).tally, before, time, "withdrawn");
        count(periodIn(periods, place).tally, after, time, "amended");
      }
    }
    for (const { tally } of periods.values()) prune(tally, STORED_ENDPOINTS);
    await sql`
      insert into crabtrap.tallies select * from ${rows(({ tally }) => written(tally))}
      on conflict (span, start, agent) do update set tally = excluded.tally`;
  }
}

function periodIn(periods: Map<string, Period>, place: Omit<Period, "tally">): Period {
  return periods.getOrInsertComputed(keyOf(place), () => ({ ...place, tally: emptyTally() }));
}
