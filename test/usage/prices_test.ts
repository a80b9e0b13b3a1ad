import * as fc from "fast-check";
import assert from "node:assert/strict";
import { costOf } from "../../src/usage/prices.ts";
import { anthropic, chat, gemini } from "./responses.ts";

const DAY = new Date("2026-01-15");
const microdollars = (usage) => Math.round(costOf(usage, DAY) * 1e6);

Deno.test({ name: "cached tokens have their own prices, with no network", permissions: { net: false } }, () => {
  assert.equal(microdollars(anthropic.usage), 100 * 3 + 600 * 0.3 + 100 * 3.75 + 200 * 6 + 70 * 15);
  for (const usage of [chat.usage, gemini.usage, { ...chat.usage, model: "openai/gpt-5" }]) {
    assert.equal(microdollars(usage), 400 * 1.25 + 600 * 0.125 + 70 * 10);
  }
});

Deno.test("many short calls do not get the price of one long call", () => {
  const usage = { model: "gemini-2.5-pro", input_tokens: 1e6, output_tokens: 0 };
  assert.equal(microdollars(usage), 2.5e6);
  assert.equal(microdollars({ ...usage, calls: 7 }), 1.25e6);
});

Deno.test("an unknown model has no cost", () => {
  for (const model of ["unknown", "my-own-model", ""]) assert.equal(costOf({ ...chat.usage, model }), undefined);
});

Deno.test("counts that contradict each other still have a cost", async () => {
  const tokens = fc.nat(1e6);
  const usages = fc.record({
    model: fc.constantFrom(anthropic.usage.model, chat.usage.model, gemini.usage.model),
    input_tokens: tokens,
    output_tokens: tokens,
    cache_read_tokens: tokens,
    cache_write_tokens: tokens,
    cache_write_1h_tokens: tokens,
    calls: fc.integer({ min: 1, max: 50 }),
  });
  await fc.assert(fc.property(usages, (usage) => costOf(usage) >= 0), { seed: 21, numRuns: 300 });
});
