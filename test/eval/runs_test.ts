import assert from "node:assert/strict";
import { openDatabase } from "../../src/db/database.ts";
import { createRun, runKept } from "../../src/eval/keep.ts";
import { getRun, listRuns, runResults } from "../../src/eval/runs.ts";
import { tempFolder } from "../support/command.ts";
import { policyOf } from "../support/policy.ts";

Deno.test("a kept run has its summary, and its results by slice and cursor", async () => {
  using home = tempFolder();
  await using database = await openDatabase({ home: home.path });
  const { sql } = database;
  const records = Array.from(
    { length: 2500 },
    (_, index) => ({
      id: `${index}\0`,
      method: index % 700 ? "GET" : "POST",
      url: `https://a.example/${index}`,
      headers: [],
    }),
  );
  const traffic = { count: () => Promise.resolve(records.length), pages: () => ReadableStream.from([records]) };
  const job = { draft: policyOf({ allow: [{ prefix: "a.example", methods: "GET" }] }), traffic };
  const id = await createRun(sql, job, {});
  await runKept(sql, id, job);
  const signal = AbortSignal.abort();
  await assert.rejects(runKept(sql, await createRun(sql, job, {}), { ...job, signal }));

  assert.deepEqual((await listRuns(sql)).map(({ status, done }) => [status, done]), [["stopped", 0], ["done", 2500]]);
  assert.equal((await getRun(sql, id)).summary.changes[0].endpoint, "POST a.example/{id}");
  const read = async (slice, limit) => {
    const ids = [];
    let next = undefined;
    while (next !== null) {
      const page = await runResults(sql, id, slice, next, limit);
      ids.push(...page.results.map(({ id }) => id));
      next = page.next;
    }
    return ids;
  };
  assert.deepEqual(await read({}, 300), records.map(({ id }) => id));
  assert.deepEqual(await read({ agreement: "changed" }, 3), ["0\0", "700\0", "1400\0", "2100\0"]);
  assert.deepEqual(await read({ method: "post", url: "/14", original: "allow" }), ["1400\0"]);
});
