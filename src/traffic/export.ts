/** Sends the log to a collector, by a cursor in the database. Proxies take turns, so each record comes from one. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Sql } from "postgres";
import { headOf } from "../audit/seal_files.ts";
import { reconnecting } from "../db/database.ts";
import { causeOf } from "../errors.ts";
import { shortHash } from "../short_hash.ts";
import { Collector, CollectorFailure, type CollectorSettings } from "./collector.ts";
import { finishedAfter, type FinishedPage } from "./finished.ts";
import { requestLog, sealLog } from "./otlp_records.ts";

const POLL_MS = 500;
const MAX_PAUSE_MS = 15_000;
const MAX_ASKED_PAUSE_MS = 300_000;
const RECORDS_A_REQUEST = 500;
/** Of a turn whose proxy has died. Each request that gets through renews it. One that ends far ahead was set by a wrong clock. */
const TURN = "30 seconds";

/** Goes on until `stop` fires, and then has one last turn. */
export async function exportLog(
  sql: Sql,
  settings: CollectorSettings,
  warn: (text: string) => void,
  stop: AbortSignal,
): Promise<void> {
  using collector = new Collector(settings, warn);
  const exporter = new Exporter(sql, shortHash(settings.url), collector);
  for (let [last, failures] = [false, 0]; !last;) {
    last = stop.aborted;
    let pause = POLL_MS;
    try {
      await reconnecting(() => exporter.takeTurn());
      if (failures > 0) warn("The export of records goes on.");
      failures = 0;
    } catch (error) {
      const asked = error instanceof CollectorFailure ? error.retryAfterMs : 0;
      const place = error instanceof CollectorFailure ? "the collector" : "the database";
      if (failures++ === 0) warn(`The export of records waits for ${place}, and loses none: ${causeOf(error)}.`);
      pause = Math.max(Math.min(POLL_MS * 2 ** failures, MAX_PAUSE_MS), Math.min(asked, MAX_ASKED_PAUSE_MS));
    }
    await sleep(pause, undefined, { signal: stop }).catch(() => {});
  }
}

class Exporter {
  #id = crypto.randomUUID();
  /** The position of the last seal that is known to be sent. */
  #sent?: number;

  constructor(private sql: Sql, private name: string, private collector: Collector) {}

  async takeTurn(): Promise<void> {
    const { sql } = this;
    const [{ log, newest }] = await sql`
      select id as log, (select coalesce(max(position), 0)::float8 from crabtrap.seals) as newest from crabtrap.identity`;
    if (newest === this.#sent) return;
    const [turn] = await sql`
      insert into crabtrap.exports (collector, sender, busy_until) values (${this.name}, ${this.#id}, now() + ${TURN}::text::interval)
      on conflict (collector) do update set sender = excluded.sender, busy_until = excluded.busy_until
      where exports.busy_until <= now() or exports.sender = excluded.sender
        or exports.busy_until > now() + 2 * ${TURN}::text::interval
      returning cursor`;
    if (!turn) return;
    try {
      for await (const page of finishedAfter(sql, turn.cursor, {}, "no body")) await this.#send(page, log);
      this.#sent = newest;
    } finally {
      await sql`update crabtrap.exports set busy_until = now() where collector = ${this.name} and sender = ${this.#id}`;
    }
  }

  async #send({ records, seals, cursor }: FinishedPage, log: string): Promise<void> {
    const latest = new Map(seals.map((seal) => [seal.chain, seal]));
    const logs = [...records.map(requestLog), ...latest.values().map((seal) => sealLog(headOf(seal, log)))];
    let sent = 0;
    do {
      if (logs.length > 0) sent += await this.collector.send(logs.slice(sent, sent + RECORDS_A_REQUEST));
      await this.#moveTo(sent < records.length ? records[sent - 1].cursor! : cursor);
    } while (sent < logs.length);
  }

  async #moveTo(cursor: string): Promise<void> {
    const { count } = await this.sql`
      update crabtrap.exports set cursor = ${cursor}, busy_until = now() + ${TURN}::text::interval
      where collector = ${this.name} and sender = ${this.#id}`;
    if (count === 0) throw new Error("it was so slow that another proxy took over");
  }
}
