import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Journal } from "../../src/audit/journal.ts";
import { setLabel } from "../../src/audit/labels.ts";
import { openAuditReader } from "../../src/audit/reader.ts";
import { dropOlderThan } from "../../src/audit/retention.ts";
import { journalFolder } from "../../src/db/location.ts";
import { loggedTraffic } from "../../src/traffic/log.ts";
import { newestRecords } from "../../src/traffic/queries.ts";
import { statsOf } from "../../src/traffic/stats.ts";
import { crabtrap, tempFolder, testUnless } from "../support/command.ts";
import { freshDatabase, MISSING_SERVER, testOnBoth } from "../support/postgres.ts";
import { startProxy } from "../support/proxy.ts";
import { aged, ids, logged, opening, stored } from "./records.ts";

const DAY = 86_400_000;

testOnBoth("retention drops old weeks, keeps labelled records, and takes late ones", async (location) => {
  const records = [aged(400), aged(200, { agent: "gone", body: "a\0é" }), aged(200), aged(89), aged(0), aged(-9000)];
  const [, labelled, , ...recent] = await logged(location, records);
  await using reader = await openAuditReader(location, assert.fail);
  const { sql } = reader;
  await setLabel(sql, labelled.id, "deny", "ann");
  const before = await stored(reader, { agent: "gone" });
  await sql`insert into crabtrap.eval_runs (updated_at, about, policies) values ('2001-01-01', '', ''), (now(), '', '')`;
  await sql`
    insert into crabtrap.approvals (id, digest, agent, summary, created_at, expires_at)
    values (${records[0].id}, 'a', '', '', '2001-01-01', '2001-01-02'), (${labelled.id}, 'b', '', '', now(), now())`;

  await dropOlderThan(reader.sealer, 90 * DAY);
  assert.deepEqual(ids(await stored(reader)), ids([labelled, ...recent]));
  assert.deepEqual(await stored(reader, { agent: "gone" }), before);
  assert.deepEqual(await loggedTraffic(sql, {}).agents(), ["bot", "gone"]);
  assert.equal((await statsOf({ sql })).requests, 3);
  assert.equal((await sql`select from crabtrap.eval_runs union all select from crabtrap.approvals`).length, 2);

  await logged(location, [aged(400), aged(200)]);
  await reader.load();
  assert.equal((await stored(reader)).length, 6);
  await setLabel(sql, labelled.id, null, "ann");
  await dropOlderThan(reader.sealer, 90 * DAY);
  assert.deepEqual(ids(await stored(reader)), ids(recent));
});

testOnBoth("serve --retain deletes, and the API still shows a labelled record", async (location) => {
  const [kept] = await logged(location, [aged(300), aged(200)]);
  await using reader = await openAuditReader(location, assert.fail);
  await setLabel(reader.sql, kept.id, "allow", "ann");
  await using proxy = await startProxy({}, {
    env: { ...location.env, CRABTRAP_RETAIN: "90d" },
    home: location.home,
    admin: true,
  });
  while ((await stored(reader)).length > 1) await sleep(20);
  assert.deepEqual(ids((await proxy.admin.call("/api/requests?agent=bot")).json.requests), [kept.id]);
});

Deno.test("a bad --retain is refused", async () => {
  for (const value of ["90", "0d", "6m"]) {
    const { code, stderr } = await crabtrap(["serve", "--policy", "none.yaml", "--retain", value]);
    assert.equal(code, 2);
    assert.match(stderr, /--retain takes days or weeks/);
  }
});

testUnless(MISSING_SERVER, "several loaders make the same partitions at once", async () => {
  await using database = await freshDatabase();
  using folder = tempFolder();
  const locations = ["a", "b", "c"].map((name) => ({ home: `${folder.path}/${name}`, databaseUrl: database.url }));
  await using stack = new AsyncDisposableStack();
  const readers = [];
  for (const location of locations) {
    readers.push(stack.use(await openAuditReader(location, assert.fail)));
    await logged(location, Array.from({ length: 60 }, (_, day) => aged(day)));
  }
  await Promise.all(readers.map((reader) => reader.load()));
  assert.equal((await stored(readers[0])).length, 180);
});

testOnBoth("a search that ends its pages early misses and repeats nothing", async (location) => {
  const records = Array.from({ length: 40 }, (_, day) => aged(day, { method: day % 13 < 2 ? "PUT" : "GET" }));
  await logged(location, records);
  await using reader = await openAuditReader(location, assert.fail);
  const pages = [];
  do pages.push(await newestRecords(reader.sql, { method: "PUT" }, 3, pages.at(-1)?.next, 5)); while (
    pages.at(-1).next
  );
  assert(pages.some(({ records, next }) => next && records.length === 0));
  assert.deepEqual(ids(pages.flatMap(({ records }) => records)), ids(records.filter(({ method }) => method === "PUT")));
});

testOnBoth("a full journal refuses records until it is loaded", async (location) => {
  await using reader = await openAuditReader(location, assert.fail);
  const journal = new Journal(journalFolder(location), assert.fail, 10_000);
  let taken = 0;
  assert.throws(() => {
    for (; taken < 1000; taken++) journal.begin(opening());
  }, /it is full/);
  while (journal.failing) await reader.load().then(() => sleep(50));
  journal.begin(opening());
  await journal.close();
  await reader.load();
  assert.equal((await stored(reader)).length, taken + 1);
});
