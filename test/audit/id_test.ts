import assert from "node:assert/strict";
import { firstIdAt, newId } from "../../src/audit/id.ts";

Deno.test("ids are rising UUIDs that hold their time, also when the clock stands still or steps back", () => {
  const now = Date.now;
  const start = now();
  let last = "";
  try {
    for (let count = 0; count < 20_000; count++) {
      Date.now = () => count < 10_000 ? start : start - 1000;
      const { id, time } = newId();
      assert.match(id, /^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/);
      assert(id > last);
      assert(firstIdAt(new Date(time)) < id && id < firstIdAt(new Date(Date.parse(time) + 1)));
      last = id;
    }
  } finally {
    Date.now = now;
  }
});

Deno.test("ids follow a clock that was far ahead back, and their ends differ within a millisecond", () => {
  const now = Date.now;
  const start = now();
  try {
    Date.now = () => start + 365 * 86_400_000;
    newId();
    Date.now = () => start;
    const made = Array.from({ length: 1000 }, newId);
    assert.deepEqual(new Set(made.map(({ time }) => Date.parse(time))), new Set([start]));
    assert.equal(new Set(made.map(({ id }) => id.slice(-6))).size, made.length);
  } finally {
    Date.now = now;
  }
});
