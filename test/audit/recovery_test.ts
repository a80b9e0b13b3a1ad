import assert from "node:assert/strict";
import { utimesSync } from "node:fs";
import { countBack } from "../../src/audit/clock.ts";
import { strandedFolders } from "../../src/audit/folders.ts";
import { firstIdAt } from "../../src/audit/id.ts";
import { openAuditReader } from "../../src/audit/reader.ts";
import { dropOlderThan } from "../../src/audit/retention.ts";
import { listSegments } from "../../src/audit/segment.ts";
import { journalFolder } from "../../src/db/location.ts";
import { ServerSilent } from "../../src/db/server_socket.ts";
import { tempFolder, testUnless } from "../support/command.ts";
import { freshDatabase, MISSING_SERVER, testOnBoth } from "../support/postgres.ts";
import { startRelay } from "../support/relay.ts";
import { ids, logged, opening, stored } from "./records.ts";

const [HOUR, DAY] = [3_600_000, 86_400_000];

testUnless(
  MISSING_SERVER,
  "a connection that goes silent at any point is replaced, and its locks are freed",
  async () => {
    await using database = await freshDatabase();
    await using relay = await startRelay(database.url);
    using home = tempFolder();
    const location = { home: home.path, databaseUrl: relay.url };
    await using reader = await openAuditReader(location, assert.fail, 4000);
    const all = [];

    for (const point of ["/in-the-copy", "crabtrap.tallies", "commit\0"]) {
      all.push(...await logged(location, [opening({ url: "https://example.com/in-the-copy" })]));
      relay.silenceAt(point);
      await assert.rejects(reader.load(), ServerSilent);
      await reader.load();
    }

    assert.deepEqual(ids(await stored(reader)), ids(all));
  },
);

testUnless(MISSING_SERVER, "records that wait follow their database to another port, and no other", async () => {
  await using database = await freshDatabase();
  await using stranger = await freshDatabase();
  await using relay = await startRelay(database.url);
  using folder = tempFolder();
  const [before, after, other] = [relay, database, stranger].map(({ url }) => ({
    home: folder.path,
    databaseUrl: url,
  }));
  await (await openAuditReader(before, assert.fail))[Symbol.asyncDispose]();
  const waiting = await logged(before, [opening(), opening()]);

  await using wrong = await openAuditReader(other, assert.fail);
  assert.deepEqual(await stored(wrong), []);
  assert.deepEqual(strandedFolders(journalFolder(other)), [journalFolder(before)]);

  await using moved = await openAuditReader(after, assert.fail);
  assert.deepEqual(ids(await stored(moved)), ids(waiting));
  assert.deepEqual(strandedFolders(journalFolder(after)), []);
});

testOnBoth("a start with the clock a year ahead deletes nothing, even as the database's first", async (location) => {
  // What was written a year ago by the clock looks the same.
  const then = new Date(Date.now() - 365 * DAY);
  const id = firstIdAt(then).slice(0, 14) + crypto.randomUUID().slice(14);
  await logged(location, [opening({ id, time: then.toISOString() })]);
  for (const path of listSegments(journalFolder(location))) utimesSync(path, then, then);
  await using reader = await openAuditReader(location, assert.fail);

  await dropOlderThan(reader.sealer, DAY);
  assert.deepEqual(ids(await stored(reader)), [id]);

  // Once the clock has run for longer than records are kept, they are old whichever time was right.
  const now = Math.floor(Date.now() / HOUR) * HOUR;
  await reader
    .sql`insert into crabtrap.hours_seen select ${now}::bigint - n * ${HOUR}::bigint from generate_series(1, 30) n
      on conflict do nothing`;
  await dropOlderThan(reader.sealer, DAY);
  assert.deepEqual(await stored(reader), []);
});

Deno.test("age counts the time that crabtrap has run, and little of the rest", () => {
  const now = 1000 * DAY;
  const hourly = (from, days) => Array.from({ length: days * 24 }, (_, hour) => from - hour * HOUR);
  const daysBack = (seen) => Math.round((now - countBack(now, seen, 30 * DAY)) / DAY);
  assert.equal(daysBack(hourly(now, 60)), 30);
  assert.equal(daysBack([now]), 30);
  assert.equal(daysBack([now, ...hourly(now - 365 * DAY, 60)]), 395);
  assert.equal(daysBack([now, ...hourly(now - 2 * DAY, 60)]), 32);
  assert.equal(daysBack([now, now - 365 * DAY, ...hourly(now - 730 * DAY, 60)]), 757);
  // A laptop that is used for an hour each day.
  assert.equal(daysBack(Array.from({ length: 60 }, (_, day) => now - day * DAY)), 31);
});
