import assert from "node:assert/strict";
import { release } from "../../src/http/garbage.ts";

Deno.test("a chunk is freed only if no other bytes share its buffer", () => {
  const [own, shared] = [new Uint8Array(100), new Uint8Array(100).fill(7)];

  release([own, shared.subarray(0, 50)]);

  assert.ok(own.buffer.detached);
  assert.equal(shared[99], 7);
});
