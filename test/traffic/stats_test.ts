import assert from "node:assert/strict";
import { generateTraffic } from "../../scripts/bench/history/traffic.ts";
import { setLabel } from "../../src/audit/labels.ts";
import { openAuditReader } from "../../src/audit/reader.ts";
import { count, emptyTally, merge } from "../../src/audit/tally.ts";
import { statsOf } from "../../src/traffic/stats.ts";
import { summaryOf } from "../../src/traffic/summary.ts";
import { openTraffic } from "../../src/traffic/traffic.ts";
import { logged, opening, openJournal, outcome, stored } from "../audit/records.ts";
import { crabtrap, tempFolder } from "../support/command.ts";
import { testOnBoth } from "../support/postgres.ts";

const jsonl = (records) => records.map((record) => JSON.stringify(record)).join("\n");

async function fileStats(records, scope = {}) {
  using folder = tempFolder();
  await using traffic = await openTraffic({ from: folder.write("traffic.jsonl", jsonl(records)) }, scope, assert.fail);
  return await statsOf(traffic, scope);
}

testOnBoth("the log's tallies agree with its records, wherever the range is cut", async (location) => {
  const records = [...generateTraffic(1200)];
  await using reader = await openAuditReader(location, assert.fail);
  await using journal = openJournal(location);
  for (const [index, record] of records.entries()) {
    journal.begin(record);
    journal.finish(record.id, outcome({ status: record.status, duration_ms: record.duration_ms }));
    if (index % 500 === 0) await reader.load();
  }
  await journal.close();
  await reader.load();
  const at = (index, more = 0) => new Date(Date.parse(records[index].time) + more);
  const scopes = [{}, { since: at(7) }, { since: at(7, 1), until: at(1100), agent: "coder" }, {
    since: at(3),
    until: at(9, 1),
  }];
  for (const scope of scopes) assert.deepEqual(await statsOf(reader, scope), await fileStats(records, scope));
});

testOnBoth("an outcome that comes late is counted once, with its decision and its body", async (location) => {
  await using reader = await openAuditReader(location, assert.fail);
  await using journal = openJournal(location);
  const record = opening({ agent: 'b"ö\0t', method: "POST", url: "https://mcp.example.com/é" });
  journal.begin(record);
  await reader.load();
  const late = outcome({
    decision: "deny",
    decided_by: "guard",
    reason: "A leak\0.",
    body: '{"jsonrpc":"2.0","method":"ping"}',
  });
  journal.finish(record.id, late);
  journal.finish(record.id, late);
  await journal.close();
  await reader.load();
  const stats = await statsOf(reader);
  assert.deepEqual(stats, await fileStats(await stored(reader)));
  assert.equal(stats.agents[0].denials.length, 1);
  assert.partialDeepStrictEqual(stats.agents[0].denials, [
    { endpoint: "POST mcp.example.com/é ping", denied: 1, reason: "A leak\0.", example_id: record.id },
  ]);
});

testOnBoth("tallies stay small and totals exact when every URL is distinct", async (location) => {
  const url = (index) => `https://example.com/${index % 4 ? `page-${index}` : "home"}`;
  await logged(location, Array.from({ length: 4000 }, (_, index) => opening({ url: url(index) })));
  await using reader = await openAuditReader(location, assert.fail);
  const [{ requests, endpoints: [top], unlisted_requests }] = (await statsOf(reader)).agents;
  assert.deepEqual([requests, top.endpoint, top.requests], [4000, "GET example.com/home", 1000]);
  assert.ok(unlisted_requests >= 2000);
});

testOnBoth("a label shows on its record, can change, and outlives it", async (location) => {
  const [{ id }] = await logged(location, [opening({ body: "a\0b" })]);
  await using reader = await openAuditReader(location, assert.fail);
  for (const label of ["deny", null, "allow"]) {
    await setLabel(reader.sql, id, label, "admin");
    assert.equal((await stored(reader, {}, "summary"))[0].label, label);
  }
  await reader.sql`delete from crabtrap.records`;
  assert.equal((await setLabel(reader.sql, id, "deny", "admin")).url, "https://api.example.com/items");
  await assert.rejects(setLabel(reader.sql, "7", "deny", "admin"), /"7" is not an id/);
  await assert.rejects(setLabel(reader.sql, opening().id, "deny", "admin"), /No logged request has the id/);
  const { code, stdout } = await crabtrap(["label", id, "allow"], { env: location.env, home: location.home });
  assert.deepEqual([code, stdout.trim()], [
    0,
    "Labelled allow: GET https://api.example.com/items (the decision was allow)",
  ]);
});

Deno.test("stats names polling, retries and calls that always fail, and prints an agent's text as text", async () => {
  const calls = (path, count, ms, status) =>
    Array.from({ length: count }, (_, index) => ({
      time: new Date(1e12 + index * ms).toISOString(),
      method: "GET",
      url: `https://example.com/${path(index)}`,
      status,
    }));
  using folder = tempFolder();
  const records = [
    ...calls(() => "jobs", 12, 5000, 200),
    ...calls(() => "gone\x1b", 4, 1000, 404),
    ...calls((n) => `items/${n}`, 20, 1000, 200),
  ];
  const { stdout } = await crabtrap(["stats", "--from", folder.write("traffic.jsonl", jsonl(records))]);
  assert.deepEqual(stdout.split("Noise\n")[1].trimEnd().split("\n").map((line) => line.trim()), [
    "11  polled every 5.0 s: GET example.com/jobs",
    "3  retried: GET example.com/gone\\u001b",
    "4  always fails: GET example.com/gone\\u001b",
  ]);
});

Deno.test("a tally from before codes adds up with a later one", () => {
  const record = { method: "GET", url: "https://a.test/", decision: "deny", code: "rule", rule: "no", reason: "New." };
  const [old, later] = [emptyTally(), emptyTally()];
  for (const tally of [old, old, later]) count(tally, record, 1);
  old.rules = new Map([["no", 2]]);
  Object.assign([...old.endpoints.values()][0], { denials: undefined, denial: { time: 0, reason: "Old." } });

  merge(old, later);

  const { rules, denials } = summaryOf("agent", old);
  assert.deepEqual(rules, [{ rule: "no", action: "deny", hits: 3 }]);
  assert.deepEqual(denials.map(({ code, denied, reason }) => [code, denied, reason]), [[null, 2, "Old."], [
    "rule",
    1,
    "New.",
  ]]);
});
