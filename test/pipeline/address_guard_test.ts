import assert from "node:assert/strict";
import { tokenHash } from "../../src/policy/tokens.ts";
import { testAuthority } from "../support/certificates.ts";
import { basic, head } from "../support/client.ts";
import { startInProcess } from "../support/in_process.ts";
import { startOrigin } from "../support/origin.ts";

Deno.test("a denied request causes no connection and no DNS query", async () => {
  await using proxy = await startInProcess({ deny: [{ prefix: "a.test" }] }, {
    names: { "a.test": ["93.184.216.34"] },
  });
  using client = await proxy.connect();

  assert.equal((await client.ask(head("GET http://a.test/"))).status, 403);
  await client.send(head("CONNECT b.test:443"));
  await client.head();
  await client.startTls("b.test", testAuthority().certPem);
  assert.equal((await client.ask(head("GET /", "Host: b.test"))).status, 403);

  assert.deepEqual([proxy.queries, proxy.dialled], [[], []]);
});

Deno.test("a name is judged by its addresses, and only a checked address is dialled", async () => {
  await using origin = await startOrigin({ secure: false });
  const names = { "inner.test": ["10.0.0.7"], "mixed.test": ["127.0.0.1", "93.184.216.34"] };
  await using proxy = await startInProcess({ mode: "observe" }, { names, route: () => origin.port });
  using client = await proxy.connect();

  const refused = await client.ask(head("GET http://inner.test/"));
  assert.equal(refused.status, 403);
  assert.match(JSON.parse(refused.body).reason, /10\.0\.0\.7.*private: \["inner\.test:80"\]/);
  assert.equal((await client.ask(head("GET http://mixed.test/"))).status, 200);

  assert.deepEqual([proxy.queries, proxy.dialled], [["inner.test", "mixed.test"], ["93.184.216.34"]]);
  const [{ decision, decided_by, answer }] = proxy.records;
  assert.deepEqual([decision, decided_by, answer.decision], ["deny", "guard", "allow"]);
});

Deno.test("a pooled connection to a private host serves neither another agent nor a policy that dropped it", async () => {
  await using origin = await startOrigin({ secure: false });
  const agent = (name, places) => ({ agent: name, mode: "observe", tokens: [tokenHash(name)], private: places });
  await using proxy = await startInProcess([agent("a", ["inner.test"]), agent("b", [])], {
    names: { "inner.test": ["10.0.0.7"] },
    route: () => origin.port,
  });
  using client = await proxy.connect();
  const statusAs = async (name) =>
    (await client.ask(head("GET http://inner.test/", `Proxy-Authorization: ${basic(`${name}:${name}`)}`))).status;

  assert.deepEqual([await statusAs("a"), await statusAs("b"), await statusAs("a")], [200, 403, 200]);
  assert.equal(origin.sockets.length, 1);
  await proxy.reload([agent("a", []), agent("b", [])]);
  assert.equal(await statusAs("a"), 403);
  assert.equal(origin.requests.length, 2);
});
