import assert from "node:assert/strict";

let copies = 0;

/** How many steps of 1 ms agent "a" takes until it must wait, on a fresh module and a clock that only the steps move. */
async function stepsAtOnce(agents, stepsBefore = []) {
  const { shareAmong, turn } = await import(`../../src/turns.ts?${copies++}`);
  let now = Math.ceil(performance.now());
  using clock = new DisposableStack();
  performance.now = () => now;
  clock.defer(() => delete performance.now);
  shareAmong(agents);
  for (const agent of stepsBefore) turn(agent);
  for (let steps = 0;; steps++, now++) {
    const wait = turn("a");
    if (wait) return await wait.then(() => steps);
  }
}

Deno.test("a proxy's only agent has longer slices", async () => {
  assert.equal(await stepsAtOnce(["a"]), 21);
});

Deno.test("a slice stays short where a second agent may come, though it has sent nothing", async () => {
  assert.equal(await stepsAtOnce(["a", "b"]), 5);
});

Deno.test("a slice stays short once a client that has not logged in has had a step of it", async () => {
  assert.equal(await stepsAtOnce(["a"], [""]), 5);
});
