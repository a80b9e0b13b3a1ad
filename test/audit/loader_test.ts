import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { openingLine, outcomeLine } from "../../src/audit/line.ts";
import { openAuditReader } from "../../src/audit/reader.ts";
import { listSegments, MAX_LINE_BYTES } from "../../src/audit/segment.ts";
import { journalFolder } from "../../src/db/location.ts";
import { followRecords } from "../../src/traffic/queries.ts";
import { testOnBoth } from "../support/postgres.ts";
import { ids, logged, opening, openJournal, outcome, stored, verified } from "./records.ts";

const optional = (fields, required) => fc.record(fields, { requiredKeys: required, noNullPrototype: true });
const awkward = ["\0", "\x01", "\t", "\n", "\r", "\\", "\\N", "\\.", '"', "'", "\ud83e", "🦀", "é", "\ufeff", "a", ""];
const text = fc.string({ unit: fc.constantFrom(...awkward), maxLength: 5 });
const amendable = {
  body: text,
  body_partial: fc.boolean(),
  reason: text,
  decision: fc.constantFrom("allow", "deny"),
  answer: optional({ decision: fc.constant("ask"), reason: text }, []),
};
const headers = fc.array(fc.tuple(text, text));
const exchange = fc.tuple(
  optional({ ...amendable, agent: text, url: text, rule: text, headers, judge: optional({ model: text }, []) }, []),
  fc.oneof(fc.constant({}), optional({ ...amendable, error: text, status: fc.constant(null) }, [])),
  fc.constantFrom("at once", "late", "never"),
);

testOnBoth("any record comes back as it was written, whenever its outcome arrives", async (location) => {
  await using reader = await openAuditReader(location, assert.fail);
  await using journal = openJournal(location);
  const samples = await fc.sample(exchange, { seed: 1, numRuns: 1500 });
  const exchanges = samples.map(([start, end, when]) => ({ start: opening(start), end: outcome(end), when }));
  for (const { start, end, when } of exchanges) {
    journal.begin(start);
    if (when === "at once") journal.finish(start.id, end);
  }
  await reader.load();
  for (const { start, end, when } of exchanges) if (when === "late") journal.finish(start.id, end);
  await journal.close();
  await reader.load();

  const unfinished = { status: null, duration_ms: null };
  const expected = exchanges.map(({ start, end, when }) => ({
    ...start,
    ...when === "never" ? unfinished : end,
    label: null,
  }));
  assert.deepEqual((await stored(reader)).map(({ cursor: _, ...record }) => record), expected);
  assert.partialDeepStrictEqual(await verified(reader, location), { sealed: expected.length, fault_count: 0 });
  assert.deepEqual(listSegments(journalFolder(location)), []);
});

testOnBoth("damaged lines are set aside, and every whole record around them is loaded", async (location) => {
  const warnings = [];
  await using reader = await openAuditReader(location, (text) => warnings.push(text));
  const damage = [
    "no record\n",
    "\0".repeat(100),
    `${"x".repeat(MAX_LINE_BYTES + 10)}\n`,
    openingLine(opening({ time: "never" })),
    openingLine(opening()).replace("bot", "\x01"),
    Buffer.from(openingLine(opening({ agent: "\xff" })), "latin1"),
    outcomeLine(opening().id, outcome({ status: 1e9 })),
    openingLine(opening()).slice(0, -20),
  ];
  const whole = damage.map(() => opening());
  const folder = journalFolder(location);
  const bytes = damage.flatMap((line, index) => [Buffer.from(openingLine(whole[index])), Buffer.from(line)]);
  Deno.mkdirSync(folder, { recursive: true });
  Deno.writeFileSync(join(folder, "crashed.log"), Buffer.concat(bytes));

  await reader.load();

  assert.deepEqual(ids(await stored(reader)), ids(whole));
  assert.deepEqual((await verified(reader, location)).faults, []);
  assert.match(warnings[0], /Damaged lines/);
  assert.match(Deno.readTextFileSync(join(folder, "damaged.txt")), /^no record$/m);
  assert.deepEqual(listSegments(folder), []);
});

testOnBoth("loaders that race over several live and closed segments store each record once", async (location) => {
  await using one = await openAuditReader(location, assert.fail);
  await using other = await openAuditReader(location, assert.fail);
  await using journal = openJournal(location);
  const records = Array.from({ length: 1200 }, () => opening({ body: "x".repeat(16_000) }));
  for (const record of records) journal.begin(record);
  assert.equal(listSegments(journalFolder(location)).length, 2);

  await Promise.all([one.load(), other.load(), one.load()]);

  assert.deepEqual(ids(await stored(one, {}, "summary")), ids(records));
  assert.equal(listSegments(journalFolder(location)).length, 1);
});

testOnBoth("a segment that is deleted while in use is restored, and nothing is lost or repeated", async (location) => {
  await using reader = await openAuditReader(location, assert.fail);
  await using journal = openJournal(location);
  const records = [opening(), opening(), opening()];
  journal.begin(records[0]);
  await reader.load();
  journal.begin(records[1]);

  Deno.removeSync(join(location.home, "journal"), { recursive: true });
  journal.begin(records[2]);
  await journal.close();
  await reader.load();

  assert.deepEqual(ids(await stored(reader)), ids(records));
  assert.match(journal.warnings.join(), /was deleted and is restored/);
});

testOnBoth("following yields each record once, an old one that arrives late too", async (location) => {
  const late = opening();
  const early = await logged(location, [opening(), opening()]);
  await using reader = await openAuditReader(location, assert.fail);
  const pages = followRecords(reader.sql, { agent: "bot", limit: 1 }, "summary", reader.load);
  const next = async () => ids((await pages.next()).value);

  assert.deepEqual(await next(), [early[1].id]);
  await logged(location, [late, opening({ agent: "other" })]);
  assert.deepEqual(await next(), [late.id]);
  assert.deepEqual(await next(), []);
});

testOnBoth("a record of nearly the longest line is loaded whole, and a longer one is refused", async (location) => {
  await using reader = await openAuditReader(location, assert.fail);
  await using journal = openJournal(location);
  const records = [opening(), opening({ body: "é\x01".repeat(MAX_LINE_BYTES / 8 - 100) }), opening()];
  for (const record of records) journal.begin(record);
  assert.throws(() => journal.begin(opening({ body: "\x01".repeat(MAX_LINE_BYTES / 5) })), /too large/);
  await reader.load();
  await journal.close();
  await reader.load();

  assert.deepEqual((await stored(reader)).map(({ body }) => body?.length), records.map(({ body }) => body?.length));
  assert.deepEqual((await verified(reader, location)).faults, []);
});
