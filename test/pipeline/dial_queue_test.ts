import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { DialQueue } from "../../src/upstream/dial_queue.ts";

Deno.test("an agent's flood of dials waits, and a dial of another agent or to another origin does not", async () => {
  const queue = new DialQueue();
  const { promise: answer, resolve } = Promise.withResolvers();
  let begun = 0;

  const flood = Array.from(
    { length: 100 },
    (_, index) => queue.run("a", "one", () => (begun++, answer.then(() => index))),
  );
  assert.equal(await queue.run("b", "one", () => Promise.resolve("b's")), "b's");
  assert.equal(await queue.run("a", "two", () => Promise.resolve("a's")), "a's");
  await setImmediate();
  assert.ok(begun < 100);

  resolve();
  assert.deepEqual(await Promise.all(flood), [...flood.keys()]);
});

Deno.test("dials that fail or never end do not keep the agent from dialling", async () => {
  const queue = new DialQueue();
  for (let count = 0; count < 20; count++) queue.run("a", "one", () => new Promise(() => {}));
  const refused = Array.from({ length: 20 }, () => queue.run("a", "one", () => Promise.reject(new Error("refused"))));

  await Promise.all(refused.map((dial) => assert.rejects(dial, /refused/)));
  assert.equal(await queue.run("a", "one", () => Promise.resolve("open")), "open");
});
