import assert from "node:assert/strict";
import { Renewing } from "../../src/credentials/sources/renewing.ts";

/** A source of tokens that live an hour, on a clock that the test moves. */
function minting(refreshMs = undefined) {
  const now = Date.now;
  const state = { time: 0, minted: 0, fails: false, [Symbol.dispose]: () => Date.now = now };
  Date.now = () => state.time;
  const fetch = () =>
    state.fails
      ? Promise.reject(new Error("down"))
      : Promise.resolve({ value: `token-no-${++state.minted}`, expires: state.time + 3600_000 });
  const source = new Renewing({ fetch, refreshMs }, () => {});
  const at = async (minutes) => {
    state.time = minutes * 60_000;
    const { value } = await source.get();
    await new Promise((resolve) => setTimeout(resolve));
    return Number(value.slice(9));
  };
  return Object.assign(state, { source, at });
}

Deno.test("a token is renewed before it expires, and no request waits for that", async () => {
  using tokens = minting();
  assert.deepEqual([await tokens.at(0), await tokens.at(54), await tokens.at(56), await tokens.at(57)], [1, 1, 1, 2]);
  assert.equal(await tokens.at(56 + 59.9), 3);
  assert.equal(tokens.source.history.length, 3);
});

Deno.test("a token that is still good outlasts a failed renewal, and one that is not is never sent", async () => {
  using tokens = minting();
  await tokens.at(0);
  tokens.fails = true;
  assert.equal(await tokens.at(58), 1);
  await assert.rejects(tokens.at(60), /down/);
  tokens.fails = false;
  await assert.rejects(tokens.at(60), /down/);
  assert.equal(await tokens.at(61), 2);
});

Deno.test("refresh and a 401 end a value's use, and an agent's 401s cannot flood the source", async () => {
  using tokens = minting(600_000);
  assert.deepEqual([await tokens.at(0), await tokens.at(9), await tokens.at(10)], [1, 1, 2]);
  for (let count = 0; count < 50; count++) tokens.source.reject(await tokens.source.get());
  assert.equal(await tokens.at(10), 12);
  tokens.time += 120_000;
  tokens.source.reject(tokens.source.history[0]);
  assert.equal(await tokens.at(12), 12);
});
