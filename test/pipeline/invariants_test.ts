import assert from "node:assert/strict";
import { CREDENTIALS } from "../support/credentials.ts";
import { codeOf, FRAMINGS } from "../support/framings.ts";
import { startInProcess } from "../support/in_process.ts";
import { startPlainOrigin } from "../support/origin.ts";
import { allowing } from "../support/proxy.ts";
import { head } from "../support/client.ts";
import { eventually } from "../support/command.ts";
import { chunk, ok, startScripted } from "../support/wire.ts";

Deno.test("a request's record is in the journal before its origin is dialled", async () => {
  await using origin = await startPlainOrigin();
  const events = [];
  const journal = { begin: () => events.push("journalled"), finish() {} };
  const route = (_, port) => events.push("dialled") && port;
  await using proxy = await startInProcess(allowing(origin), { journal, route });

  await FRAMINGS.whole(proxy.port, { method: "GET", url: origin.url });

  assert.deepEqual(events, ["journalled", "dialled"]);
});

Deno.test("a request that cannot be journalled is not sent", async () => {
  await using origin = await startPlainOrigin();
  await using proxy = await startInProcess(allowing(origin), {
    journal: { begin: () => assert.fail("the disk is full") },
  });

  for (const send of Object.values(FRAMINGS)) {
    assert.equal(codeOf(await send(proxy.port, { method: "POST", url: origin.url, body: "text" })), "unavailable");
  }
  assert.deepEqual(proxy.dialled, []);
});

Deno.test("an error while deciding is a denial, with a record", async () => {
  await using origin = await startPlainOrigin();
  const judge = { decide: () => Promise.reject(new TypeError("a bug")) };
  await using proxy = await startInProcess({ instructions: "Anything.", private: [origin.authority] }, { judge });

  assert.equal(codeOf(await FRAMINGS.whole(proxy.port, { method: "GET", url: origin.url })), "unavailable");

  assert.deepEqual([proxy.records.map(({ decision }) => decision), proxy.dialled], [["deny"], []]);
});

Deno.test("a leak that is found after the origin has begun to answer is still in the record", async () => {
  await using origin = await startScripted((_, socket) => socket.write(ok("hello").slice(0, -1)));
  await using proxy = await startInProcess(allowing(origin));
  using client = await proxy.connect();
  await client.send(head(`POST ${origin.url}/`, "Transfer-Encoding: chunked") + chunk("harmless "));
  assert.equal((await client.head()).status, 200);

  await client.send(chunk(`${CREDENTIALS[0].value} `));

  const { decision, code } = await eventually(() => proxy.records.find((record) => "duration_ms" in record));
  assert.deepEqual([decision, code, origin.received.includes(CREDENTIALS[0].value)], ["deny", "leak", false]);
});
