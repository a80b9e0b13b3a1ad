import assert from "node:assert/strict";
import { BodyStream } from "../../src/http/body_stream.ts";
import { hasNul, slicesOf } from "../../src/http/slices.ts";
import { noise } from "../support/noise.ts";

Deno.test("slices cover the bytes once, with their text, however their readers take turns", () => {
  const bodies = [0, 1, 122_880, 122_881, 900_000].map((length) => Buffer.from(noise(length)));
  for (const body of [...bodies, ...bodies.toReversed()]) {
    const slices = [...slicesOf(body)];
    assert.ok(Buffer.concat(slices.map(({ bytes }) => bytes)).equals(body));
    assert.equal(slices.map(({ text }) => text).join(""), body.toString("latin1"));
  }
});

Deno.test("a NUL is found in any slice", () => {
  assert.equal(hasNul(Buffer.alloc(900_000, "a")), false);
  for (const at of [0, 122_879, 122_880, 899_999]) assert.ok(hasNul(Buffer.alloc(900_000, "a").fill(0, at, at + 1)));
});

Deno.test("a stream gives all that waits, in order, and resumes its source once nothing does", async () => {
  const calls = [];
  const stream = new BodyStream({ pause: () => calls.push("pause"), resume: () => calls.push("resume") });
  const chunks = [10, 20, 100_000, 100_000, 30, 200_000].map((length, byte) => Buffer.alloc(length, byte));
  for (const chunk of chunks) stream.push(chunk);
  const first = (await stream.next()).value;
  assert.deepEqual([first.length, calls], [100_030, ["pause"]]);
  stream.end();
  assert.ok(Buffer.concat([first, ...await Array.fromAsync(stream)]).equals(Buffer.concat(chunks)));
  assert.deepEqual(calls, ["pause", "resume"]);
});
