/** What sealing costs of the request rate. It cannot be turned off, so its work is done once more and timed. */
import { Buffer } from "node:buffer";
import process from "node:process";
import { openAuditReader } from "../../../src/audit/reader.ts";
import { ROW_TEXT } from "../../../src/audit/row.ts";
import { digestOf, type Opened } from "../../../src/audit/seal.ts";
import { lockBatches, nextBatch } from "../../../src/audit/sealer.ts";
import { SCENARIOS } from "../scenarios.ts";
import { type Check, under } from "./check.ts";
import { Outages } from "./outages.ts";

const SECONDS = 5;
const ROUNDS = 3;

export const seals: Check = async function* ({ route, home, cpuMicros, settle }) {
  const warm = (await SCENARIOS.requests.load(route, SECONDS)).times.length + 1;
  await settle(warm);
  const before = cpuMicros();
  const requests = (await SCENARIOS.requests.load(route, SECONDS)).times.length;
  await settle(warm + requests);
  const aRequest = (cpuMicros() - before) / requests;

  await using reader = await openAuditReader({ home, databaseUrl: new Outages(home).url }, console.error);
  const rows = await reader.sql`select id, batch, ${reader.sql.unsafe(ROW_TEXT)} as text from crabtrap.records`;
  const batches = [...Map.groupBy(rows, ({ batch }) => batch).values()]
    .map((batch) => batch.map(({ id, text }) => ({ id, bytes: Buffer.from(text) })));
  const allMicros = (): number => cpuMicros() + process.cpuUsage().user + process.cpuUsage().system;
  const start = allMicros();
  for (let round = 0; round < ROUNDS; round++) {
    for (const batch of batches) {
      await reader.sealer.commit(async (sql, seal) => {
        const opened = batch.map(({ id, bytes }): Opened => [id, digestOf(bytes)]);
        await lockBatches(sql);
        await seal(sql, { batch: await nextBatch(sql), opened });
      });
    }
  }
  const aSeal = (allMicros() - start) / ROUNDS / rows.length;
  yield { name: "CPU a request, with Postgres, µs", value: aRequest };
  yield { name: "CPU to seal its record, with Postgres, µs", value: aSeal };
  yield { name: "share of sealing, %", value: 100 * aSeal / aRequest, target: under(5) };
};
