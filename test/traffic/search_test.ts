import assert from "node:assert/strict";
import { setLabel } from "../../src/audit/labels.ts";
import { openAuditReader } from "../../src/audit/reader.ts";
import { decisionLine } from "../../src/cli/output.ts";
import { getDenial } from "../../src/traffic/last_denial.ts";
import { loggedTraffic } from "../../src/traffic/log.ts";
import { listRecords, newestRecords } from "../../src/traffic/queries.ts";
import { statsOf } from "../../src/traffic/stats.ts";
import { ids, logged, opening, openJournal, outcome, stored } from "../audit/records.ts";
import { testOnBoth } from "../support/postgres.ts";

testOnBoth("records with whole bodies are listed in pages of bounded size", async (location) => {
  const body = "a word ".repeat(300_000);
  const written = await logged(location, Array.from({ length: 20 }, () => opening({ body })));
  await using reader = await openAuditReader(location, assert.fail);

  const pages = await Array.fromAsync(listRecords(reader.sql, {}, "full"));

  assert.deepEqual(pages.map(({ length }) => length), [8, 8, 4]);
  assert.deepEqual(ids(pages.flat()), ids(written));
  assert.ok(pages.flat().every((record) => record.body === body && !("cut" in record)));
  assert.deepEqual(ids(await stored(reader, { limit: 9 })), ids(written.slice(-9)));
});

testOnBoth("the log is searched by job, by each field, and by what a person pastes", async (location) => {
  const [early, late] = [crypto.randomUUID(), crypto.randomUUID()];
  const call = (name, more) => JSON.stringify({ jsonrpc: "2.0", method: "tools/call", params: { name, more } });
  const mcp = { method: "POST", url: "https://mcp.example.com/mcp" };
  const [user, me, tool, other, denied] = await logged(location, [
    opening({ job: early, url: "https://api.example.com/users/42", rule: "users", facts: { read: ["crm"] } }),
    opening({ job: late, url: "https://api.example.com/users/me?a=100%_" }),
    opening({ job: early, ...mcp, body: call("get_issue") }),
    opening({ agent: "other", ...mcp, body: call("search", "get_issue") }),
    opening({ decision: "deny", decided_by: "guard", code: "leak", reason: 'It carries a "key", so no.' }),
  ]);
  await using reader = await openAuditReader(location, assert.fail);
  const { sql } = reader;
  await setLabel(sql, me.id.slice(-8), "deny", "ann");

  const searches = [
    [{ job: early }, user, tool],
    [{ job: early.slice(-6) }, user, tool],
    [{ job: "last" }, me],
    [{ decided_by: "guard" }, denied],
    [{ code: "leak" }, denied],
    [{ rule: "users" }, user],
    [{ label: "deny" }, me],
    [{ label: "any" }, me],
    [{ label: "allow" }],
    [{ label: "none", method: "GET" }, user, denied],
    [{ endpoint: "GET api.example.com/users/{id}" }, user],
    [{ endpoint: "POST mcp.example.com/mcp tools/call search" }, other],
    [{ q: "get_issue" }, tool],
    [{ q: " USERS/me?a=100%_ " }, me],
    [{ q: "POST mcp.example.com/mcp tools/call get_issue" }, tool],
    [{ q: tool.id }, tool],
    [{ q: other.id, agents: ["bot"] }],
    [{ q: late }, me],
    [{ q: decisionLine({ ...denied, status: 200 }) }, denied],
    [{ q: `01-04 15:00:00\tbot\tdeny\tGET ${denied.url}\tguard ${denied.reason}\t200\t1.5 ms` }, denied],
  ];
  for (const [filter, ...wanted] of searches) {
    const { records } = await newestRecords(sql, filter, 10);
    assert.deepEqual(ids(records).reverse(), ids(wanted), JSON.stringify(filter));
    assert(records.every((record) => !("body" in record)));
  }
  await assert.rejects(stored(reader, { job: "abcdef" }), /No job that ends in abcdef/);
  await assert.rejects(stored(reader, { job: "last", agents: ["other"] }), /No job/);
  assert.equal(await loggedTraffic(sql, { job: early.slice(-8) }).count(), 2);
  assert.deepEqual((await stored(reader, { job: early }))[0].facts, { read: ["crm"] });

  await using journal = openJournal(location);
  const asked = opening({ job: early });
  journal.begin(asked);
  await reader.load();
  journal.finish(asked.id, outcome({ usage: { model: "m", input_tokens: 7, output_tokens: 2 } }));
  await journal.close();
  await reader.load();
  for (const [scope, requests] of [[{ job: early }, 3], [{ agent: "bot" }, 5]]) {
    const { agents } = await statsOf({ sql }, scope);
    assert.partialDeepStrictEqual(agents, [{ requests, usage: { input_tokens: 7, output_tokens: 2 } }]);
  }
});

testOnBoth("a denial is found by the end of its id, though an allowed request's id ends alike", async (location) => {
  const ending = (fields) => opening({ id: `${opening().id.slice(0, -8)}00c0ffee`, ...fields });
  const [, denied, allowed] = await logged(location, [ending(), ending({ decision: "deny" }), opening()]);
  await using reader = await openAuditReader(location, assert.fail);

  assert.equal((await getDenial(reader.sql, "00c0ffee")).id, denied.id);
  assert.equal(await getDenial(reader.sql, allowed.id.slice(-8)), undefined);
});
