import assert from "node:assert/strict";
import { PassThrough } from "node:stream";
import { Admission } from "../../src/http/admission.ts";

Deno.test("each holder that takes all it can leaves room for the next, and places come back", () => {
  const admission = new Admission(4096);
  const takeAll = (holder) => Array.from({ length: 5000 }, () => admission.take(holder)).filter(Boolean);
  const taken = ["a", "b", "c"].map(takeAll);
  assert.deepEqual(taken.map(({ length }) => length), [3072, 768, 192]);

  for (const leave of taken.flat()) leave();
  assert.equal(takeAll("c").length, 3072);
});

Deno.test("connections that never log in push out each other, oldest first, and no agent's", () => {
  const admission = new Admission(40);
  const sockets = Array.from({ length: 200 }, () => new PassThrough());
  admission.enter(sockets[0]);
  assert(admission.seat(sockets[0], "agent"));
  for (const socket of sockets.slice(1)) admission.enter(socket);

  assert.deepEqual(sockets.filter(({ destroyed }) => !destroyed), [sockets[0], ...sockets.slice(-33)]);
});

Deno.test("an eviction takes the older half from whoever has most", () => {
  const admission = new Admission(100);
  const connect = (count, holder) =>
    Array.from({ length: count }, () => {
      const socket = new PassThrough();
      admission.enter(socket);
      if (holder) admission.seat(socket, holder);
      return socket;
    });
  const gone = (sockets) => sockets.map(({ destroyed }) => Number(destroyed)).join("");
  assert.equal(admission.evict(), undefined);
  const all = [connect(2, "modest"), connect(4, "greedy"), connect(6)];

  assert.deepEqual([admission.evict(), admission.evict()], ["", "greedy"]);
  assert.deepEqual(all.map(gone), ["00", "1100", "111000"]);
});
