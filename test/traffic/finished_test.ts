import * as fc from "fast-check";
import assert from "node:assert/strict";
import { openAuditReader } from "../../src/audit/reader.ts";
import { finishedAfter } from "../../src/traffic/finished.ts";
import { followRecords } from "../../src/traffic/queries.ts";
import { ids, opening, openJournal, outcome, stored, verified } from "../audit/records.ts";
import { testOnBoth } from "../support/postgres.ts";

const after = async ({ sql }, cursor, filter = {}) =>
  (await Array.fromAsync(finishedAfter(sql, cursor, filter, "full"))).flatMap(({ records }) => records);

testOnBoth("a reader that resumes at any record gets each one once, as it finally is", async (location) => {
  await using reader = await openAuditReader(location, assert.fail);
  const step = fc.constantFrom("begin", "begin", "begin", "finish", "finish", "twice", "load", "read", "crash");
  const steps = await fc.sample(fc.tuple(step, fc.nat(5)), { seed: 3, numRuns: 300 });
  let journal = openJournal(location);
  let [running, last] = [[], undefined];
  const shipped = [];
  const ship = async (count) => shipped.push(...(await after(reader, shipped.at(-1)?.cursor ?? "0")).slice(0, count));

  for (const [step, number] of steps) {
    if (step === "begin") journal.begin(running[running.push(opening()) - 1]);
    if (step === "finish" && running.length > 0) {
      last = [running.splice(number % running.length, 1)[0].id, outcome({ decision: "deny" })];
    }
    if (last && (step === "finish" || step === "twice")) journal.finish(...last);
    if (step === "load") await reader.load();
    if (step === "read") await ship(number * 2);
    if (step === "crash" && number < 2) {
      await journal.close();
      [journal, running] = [openJournal(location), []];
    }
  }
  await journal.close();
  await reader.load();
  await ship(Infinity);

  const all = await stored(reader);
  assert.deepEqual(shipped.toSorted((a, b) => a.id < b.id ? -1 : 1), all);
  assert.deepEqual(new Set(all.map(({ status }) => status)), new Set([200, null]));
  assert.deepEqual(await after(reader, "0", { decision: "deny" }), shipped.filter(({ status }) => status));
  assert.deepEqual((await verified(reader, location)).faults, []);
  await assert.rejects(after(reader, "yesterday"), /not the cursor of a record/);
  for (const batch of [1, 9999]) {
    await assert.rejects(after(reader, `${batch}_${crypto.randomUUID()}`), /not of this log/);
  }
});

testOnBoth("a follower that asks for it gets a record again with its late outcome", async (location) => {
  await using reader = await openAuditReader(location, assert.fail);
  await using journal = openJournal(location);
  const record = opening();
  journal.begin(record);
  await reader.load();
  const pages = followRecords(reader.sql, {}, "summary", reader.load, true);
  assert.deepEqual(ids((await pages.next()).value), [record.id]);

  journal.finish(record.id, outcome({ decision: "deny" }));
  await journal.close();

  assert.partialDeepStrictEqual((await pages.next()).value, [{ id: record.id, decision: "deny", status: 200 }]);
  assert.deepEqual((await pages.next()).value, []);
});
