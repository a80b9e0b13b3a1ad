import assert from "node:assert/strict";
import { tokenHash } from "../../src/policy/tokens.ts";
import { NO_FACTS } from "../../src/request/facts.ts";
import { PLACES } from "../../src/server/places.ts";
import { basic, head } from "../support/client.ts";
import { eventually } from "../support/command.ts";
import { startInProcess } from "../support/in_process.ts";
import { allowing } from "../support/proxy.ts";
import { startScripted } from "../support/wire.ts";

for (const kind of ["request", "passthrough tunnel"]) {
  Deno.test(`the record of an evicted ${kind} says that the proxy cut it, and why`, async () => {
    await using origin = await startScripted(() => {});
    await using proxy = await startInProcess({
      ...allowing(origin),
      passthrough: kind === "request" ? [] : [origin.authority],
    });
    using client = await proxy.connect();
    if (kind === "request") await client.send(head(`GET ${origin.url}/`));
    else await client.send(head(`CONNECT ${origin.authority}`)).then(() => client.head());
    await eventually(() => proxy.dialled.length > 0);

    PLACES.evict();

    assert.match(await eventually(() => proxy.records[0].error), /the proxy cut .* short of memory/);
  });
}

Deno.test("the record of a job's request that finds no place says that the proxy cut it, and why", async () => {
  await using origin = await startScripted(() => {});
  const job = { id: "job", version: 0, state: { begun: { kind: "token", agent: "a" } }, factsUnder: () => NO_FACTS };
  await using proxy = await startInProcess({ ...allowing(origin), agent: "a", tokens: [tokenHash("t")] }, {
    jobs: { withToken: () => Promise.resolve(job) },
  });
  using taken = new DisposableStack();
  for (let leave; (leave = PLACES.take("a"));) taken.defer(leave);
  using client = await proxy.connect();

  await client.send(head(`GET ${origin.url}/`, `Proxy-Authorization: ${basic("a:of-a-job")}`));

  assert.match(await eventually(() => proxy.records[0]?.error), /the proxy cut .* share/);
});
