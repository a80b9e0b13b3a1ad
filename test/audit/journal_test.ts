import assert from "node:assert/strict";
import { Journal } from "../../src/audit/journal.ts";
import { isLocked, listSegments } from "../../src/audit/segment.ts";
import { turn } from "../../src/turns.ts";
import { eventually, tempFolder } from "../support/command.ts";
import { opening, outcome } from "./records.ts";

Deno.test("an agent that floods the journal is slowed, then refused alone, until the journal is loaded", async () => {
  using folder = tempFolder();
  const journal = Object.assign(new Journal(folder.path, assert.fail, 4_000_000), { shared: true });
  function flood() {
    const record = opening({ agent: "flooder", body: "é".repeat(25_000) });
    journal.begin(record);
    journal.finish(record.id, outcome({ body: "x".repeat(50_000) }), "flooder");
  }

  let taken = 0;
  assert.throws(() => {
    for (; taken < 100; taken++) flood();
  }, /flooder has filled its share/);
  assert.equal(taken, 31);
  journal.begin(opening({ agent: "other" }));
  assert.equal(journal.failing, false);
  assert.deepEqual([turn("other"), turn("flooder") instanceof Promise], [undefined, true]);

  await eventually(async () => {
    for (const path of listSegments(folder.path).filter((path) => !isLocked(path))) Deno.removeSync(path);
    return await Promise.try(flood).then(() => true, () => false);
  });
  await journal.close();
});

Deno.test("a journal that cannot be written fails before its first record, and recovers by itself", async () => {
  const root = Deno.makeTempDirSync();
  Deno.writeTextFileSync(`${root}/journal`, "in the way");
  const warnings = [];
  const journal = new Journal(`${root}/journal/own`, (text) => warnings.push(text));
  try {
    assert.ok(journal.failing);
    assert.match(warnings[0], /^Cannot write the journal/);

    Deno.removeSync(`${root}/journal`);
    await eventually(() => !journal.failing);
  } finally {
    await journal.close();
    Deno.removeSync(root, { recursive: true });
  }
});
