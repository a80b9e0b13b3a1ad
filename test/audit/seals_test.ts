import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { setLabel } from "../../src/audit/labels.ts";
import { openAuditReader } from "../../src/audit/reader.ts";
import { dropOlderThan } from "../../src/audit/retention.ts";
import { COPIED } from "../../src/audit/row.ts";
import { FORMAT, hashOf, sealsAfter } from "../../src/audit/seal.ts";
import { keepKey, trustedKeys } from "../../src/audit/seal_files.ts";
import { verifyLog } from "../../src/audit/verify.ts";
import { tempFolder, testUnless } from "../support/command.ts";
import { freshDatabase, MISSING_SERVER, testOnBoth } from "../support/postgres.ts";
import { aged, ids, logged, opening, openJournal, outcome, stored, verified } from "./records.ts";

const DAY = 86_400_000;

Deno.test("the columns that a seal covers are those of its format", () => {
  // Released seals cover exactly these. With another column, keep this list for them, and raise the format.
  assert.equal(
    `${FORMAT}: ${COPIED.join(" ")}`,
    "1: id time agent job method url rule rule_source quiet judge details decision decided_by code reason answer" +
      " leaks notes body body_partial status duration_ms bytes_sent bytes_received error usage batch finished",
  );
});

/** Four seals: two records; one that is still running; two more; and the outcome of that one, a late denial. */
async function writeHistory(location, reader) {
  await using journal = openJournal(location);
  const records = Array.from({ length: 5 }, (_, at) => opening({ url: `https://example.com/${at}` }));
  const write = (record) => (journal.begin(record), journal.finish(record.id, outcome()));
  const steps = [
    () => records.slice(0, 2).forEach(write),
    () => journal.begin(records[2]),
    () => records.slice(3).forEach(write),
    () => journal.finish(records[2].id, outcome({ decision: "deny", reason: "Léak." })),
  ];
  for (const step of steps) {
    step();
    await new Promise((flushed) => setTimeout(flushed, 10));
    await reader.load();
  }
  return ids(records);
}

testUnless(MISSING_SERVER, "each way of changing the log shows, at its place", async (t) => {
  await using database = await freshDatabase();
  using home = tempFolder();
  const location = { home: home.path, databaseUrl: database.url };
  await using reader = await openAuditReader(location, assert.fail);
  const id = await writeHistory(location, reader);
  assert.partialDeepStrictEqual(await verified(reader, location), { sealed: 5, unsealed: 0, seals: 4, fault_count: 0 });
  const near = (at) => `${id[at].slice(0, 19)}bfff-ffffffffffff`;
  const set = (at, change) => `update crabtrap.records set ${change} where id = '${id[at]}';`;
  const copy = (at, change) =>
    `create temp table one as select * from crabtrap.records where id = '${id[at]}'; update one set ${change};
    insert into crabtrap.records select * from one;`;
  const drop = (position) =>
    `delete from crabtrap.records where batch = (select batch from crabtrap.seals where position = ${position});
    delete from crabtrap.seals where position = ${position};`;
  const textColumns = [
    "agent",
    "method",
    "url",
    "decision",
    "reason",
    "rule",
    "details",
    "body",
    "error",
    "job",
    "usage",
  ];

  const cases = [
    ...textColumns.map((column) => [set(1, `${column} = 'x'`), `changed ${id[1]}`]),
    ...[
      "status = 500",
      "time = time + '1 ms'",
      "time = time + '400 microseconds'",
      "duration_ms = 2",
      "finished = null",
      "quiet = true",
      "rule = '\\N'",
    ]
      .map((change) => [set(0, change), `changed ${id[0]}`]),
    [set(2, "decision = 'allow'"), `changed ${id[2]}`],
    [
      set(
        2,
        `(decision, reason) = ('allow', 'Allowed by a rule.'),
        (status, duration_ms, bytes_sent, bytes_received, finished) = (null, null, null, null, null)`,
      ),
      `changed ${id[2]}`,
    ],
    [`delete from crabtrap.records where id = '${id[3]}'`, `removed ${id[3]}`],
    [
      set(0, "url = 'https://example.com/1'") + set(1, "url = 'https://example.com/0'"),
      `changed ${id[0]}`,
      `changed ${id[1]}`,
    ],
    [set(0, `id = '${near(4)}'`), `removed ${id[0]}`, `added ${near(4)}`],
    [copy(0, `id = '${near(0)}'`), `added ${near(0)}`],
    [copy(0, `id = '${near(4)}', batch = 0`), `added ${near(4)}`],
    [
      copy(0, `id = '${near(4)}', batch = 0`) + `update crabtrap.identity set unsealed_until = '${near(4)}'`,
      `added ${near(4)}`,
    ],
    ["alter table crabtrap.records drop constraint records_pkey;" + copy(0, "status = status"), `added ${id[0]}`],
    [drop(1), "seals_missing 2"],
    [drop(3), "seals_missing 4"],
    [drop(3) + "update crabtrap.seals set position = 3, number = 3 where position = 4", "seal_changed 3", "tail_cut 3"],
    [drop(4) + drop(3) + drop(2), "tail_cut 1"],
    ["truncate crabtrap.records, crabtrap.seals; update crabtrap.identity set id = gen_random_uuid()", "tail_cut"],
    ["update crabtrap.seals set signature = reverse(signature) where position = 2", "seal_changed 2"],
    [`update crabtrap.seals set last_id = '${near(4)}' where position = 3`, "seal_changed 3"],
    [
      `delete from crabtrap.records where id = '${
        id[0]
      }'; update crabtrap.seals set dropped_before = 2e12 where position = 2`,
      "seal_changed 2",
      `removed ${id[0]}`,
    ],
  ];
  const undo = new Error("undo");
  for (const [change, ...wanted] of cases) {
    await t.step(change.replace(/\s+/g, " ").slice(0, 110), () =>
      reader.sql.begin(async (sql) => {
        await sql.unsafe(change);
        const { faults } = await verified({ sql }, location);
        assert.deepEqual(faults.map(({ fault, id, seal }) => `${fault} ${id ?? seal ?? ""}`.trim()), wanted);
        throw undo;
      }).catch((error) => assert.equal(error, undo)));
  }
});

testUnless(MISSING_SERVER, "what is loaded after a change does not cover it up", async () => {
  await using database = await freshDatabase();
  using home = tempFolder();
  const location = { home: home.path, databaseUrl: database.url };
  const warnings = [];
  await using reader = await openAuditReader(location, (text) => warnings.push(text));
  const { sql } = reader;
  const faults = async () => (await verified(reader, location)).faults.map(({ fault }) => fault);
  await using journal = openJournal(location);

  const running = opening();
  journal.begin(running);
  await reader.load();
  await sql`update crabtrap.records set url = 'https://harmless.example.com/'`;
  journal.finish(running.id, outcome());
  journal.begin(opening());
  await reader.load();
  assert.deepEqual(await faults(), ["changed"]);

  const [cut] = await logged(location, [opening()]);
  await reader.load();
  await sql`with gone as (delete from crabtrap.records where id = ${cut.id}) delete from crabtrap.seals where position = 3`;
  await logged(location, [opening()]);
  await reader.load();
  assert.deepEqual(await faults(), ["tail_cut", "changed"]);

  const hidden = opening();
  journal.begin(hidden);
  await sql`update crabtrap.segments set loaded_bytes = 1e9`;
  await reader.load();
  assert(ids(await stored(reader)).includes(hidden.id));
  assert.match(warnings[0], /Someone has changed how far/);
});

testUnless(MISSING_SERVER, "a fleet raises no alarm while it writes, and a chain under another key does", async () => {
  await using database = await freshDatabase();
  using folder = tempFolder();
  await using stack = new AsyncDisposableStack();
  const [a, b, stranger] = ["a", "b", "c"].map((name) => ({
    home: join(folder.path, name),
    databaseUrl: database.url,
  }));
  for (const { home } of [a, b]) keepKey(home, Buffer.alloc(32, 1));
  const readers = [];
  for (const location of [a, a, b, stranger]) readers.push(stack.use(await openAuditReader(location, assert.fail)));

  let writing = true;
  const written = Promise.all([a, a, b].map(async (location, at) => {
    for (let round = 0; round < 6; round++) await writeHistory(location, readers[at]);
  })).finally(() => writing = false);
  while (writing) assert.deepEqual((await verified(readers[3], a, b)).faults, []);
  await written;

  const keysAlone = await verifyLog(readers[3].sql, { keys: new Set(trustedKeys(a.home)), heads: [] });
  assert.partialDeepStrictEqual(keysAlone, { sealed: 90, fault_count: 0, open_chains: keysAlone.chains });
  await logged(stranger, [opening()]);
  await readers[3].load();
  assert.partialDeepStrictEqual(await verified(readers[0], a, b), {
    fault_count: 1,
    faults: [{ fault: "unknown_key" }],
  });
});

testUnless(MISSING_SERVER, "a seal whose hashes are all made anew is found by its signature", async () => {
  await using database = await freshDatabase();
  using home = tempFolder();
  const location = { home: home.path, databaseUrl: database.url };
  await using reader = await openAuditReader(location, assert.fail);
  await writeHistory(location, reader);
  let previous = "";
  for (const seal of await sealsAfter(reader.sql, 0)) {
    const forged = { ...seal, previous, time: seal.time + Number(seal.position === 3) };
    previous = hashOf(forged, seal.signature);
    await reader.sql`
      update crabtrap.seals set time = ${forged.time}, previous = ${forged.previous}, hash = ${previous}
      where position = ${seal.position}`;
  }
  const { faults } = await verifyLog(reader.sql, { keys: new Set(trustedKeys(home.path)), heads: [] });
  assert.deepEqual(faults.map(({ seal }) => seal), [3, 4]);
});

testOnBoth("retention and labels raise no alarm, and hide no change", async (location) => {
  await using reader = await openAuditReader(location, assert.fail);
  const { sql } = reader;
  const [kept, ...others] = [aged(200), aged(200), aged(199), aged(198), aged(197)];
  const now = Date.now;
  try {
    Date.now = () => now() - 196 * DAY;
    await using journal = openJournal(location);
    journal.begin(kept);
    for (const record of others) {
      if (record === others[2]) journal.finish(kept.id, outcome({ body: "late" }));
      journal.begin(record);
      journal.finish(record.id, outcome());
      await reader.load();
    }
  } finally {
    Date.now = now;
  }
  const [recent] = await logged(location, [aged(10), aged(0)]);
  await reader.load();
  await setLabel(sql, kept.id, "deny", "ann");
  const before = await verified(reader, location);

  await dropOlderThan(reader.sealer, 90 * DAY);
  await dropOlderThan(reader.sealer, 90 * DAY);

  const after = await verified(reader, location);
  assert.deepEqual([before.faults, after.faults, after.sealed], [[], [], 3]);
  assert.deepEqual((await sealsAfter(sql, 0)).map(({ position }) => position).slice(0, 3), [1, 3, 4]);
  await sql`update crabtrap.records set body = 'other' where id = ${kept.id}`;
  await sql`delete from crabtrap.records where id = ${recent.id}`;
  assert.deepEqual(ids((await verified(reader, location)).faults), [recent.id, kept.id]);
});
