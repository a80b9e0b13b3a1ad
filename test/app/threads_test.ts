import assert from "node:assert/strict";
import postgres from "postgres";
import { openAuditLog } from "../../src/app/audit_log.ts";
import { startThread, ThreadDown } from "../../src/app/threads.ts";
import { opening } from "../audit/records.ts";
import { eventually, tempFolder, testUnless } from "../support/command.ts";
import { endThread } from "../support/mortal_thread.ts";
import { freshDatabase, MISSING_SERVER } from "../support/postgres.ts";

Deno.test("a thread that dies fails the call under way, and is started and set up again", async () => {
  const warnings = [];
  let lives = 0;
  await using thread = await startThread("loader", (text) => warnings.push(text), () => lives++);

  for (const life of [2, 3]) {
    // The loader was never started, so this waits for good.
    const waiting = thread.calls.opened();
    endThread("loader");
    await assert.rejects(waiting, ThreadDown);
    await eventually(() => lives === life);
  }

  await thread.calls.stop();
  assert.equal(warnings.length, 2);
});

testUnless(MISSING_SERVER, "records load again after the loader's thread has died", async () => {
  await using database = await freshDatabase();
  await using sql = postgres(database.url);
  using home = tempFolder();
  const warnings = [];
  await using log = await openAuditLog({ home: home.path, databaseUrl: database.url }, (text) => warnings.push(text));

  endThread("loader");
  await eventually(() => warnings.length > 0);
  log.journal.begin(opening());

  await eventually(async () => (await sql`select from crabtrap.records`).length === 1);
  assert.match(warnings[0], /loader thread has stopped/);
});
