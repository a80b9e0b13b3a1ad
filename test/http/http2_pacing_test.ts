import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { Duplex } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { paceFrames } from "../../src/http/http2_pacing.ts";
import { rest } from "../../src/turns.ts";

const [DATA, HEADERS, PING] = [0, 1, 6];

function frame(type, length) {
  const bytes = Buffer.alloc(9 + length, 1);
  bytes.writeUInt32BE(length << 8 | type);
  return bytes;
}

/** A socket whose peer reads only when told to, with `receive` in the session's place. */
function paced(receive, prefaceBytes) {
  const unread = [];
  const socket = new Duplex({ read() {}, write: (_chunk, _encoding, done) => unread.push(done), highWaterMark: 1024 });
  paceFrames({}, socket.on("data", receive), "agent", prefaceBytes);
  return { socket, read: () => unread.shift()?.() };
}

Deno.test("however HTTP/2 frames are cut or held up, a session gets them all before the end, a few at a time", async () => {
  const frames = fc.array(fc.tuple(fc.constantFrom(DATA, DATA, PING, HEADERS), fc.constantFrom(0, 1, 8, 300)), {
    maxLength: 200,
    size: "max",
  });
  await fc.assert(
    fc.asyncProperty(frames, fc.constantFrom(1, 7, 500, 65_536), async (frames, size) => {
      const wire = Buffer.concat([Buffer.alloc(24, 255), ...frames.map(([type, length]) => frame(type, length))]);
      const pieces = [];
      const { socket } = paced((piece) => pieces.push(piece) === 2 && rest("agent", 1), 24);
      for (let at = 0; at < wire.length; at += size) socket.push(wire.subarray(at, at + size));
      socket.push(null);
      await once(socket, "end");

      assert.deepEqual(Buffer.concat(pieces), wire);
      let [at, next, start] = [0, 0, 24];
      for (const { length } of pieces) {
        const types = [];
        for (at += length; next < frames.length && start + 4 <= at; start += 9 + frames[next++][1]) {
          types.push(frames[next][0]);
        }
        assert.ok(types.length <= 32 && types.filter((type) => type === HEADERS).length <= 4);
      }
    }),
    { seed: 1, numRuns: 40 },
  );
});

Deno.test("pings are read no faster than their answers are", async () => {
  let answered = 0;
  const { socket, read } = paced((piece) => (answered += piece.length, socket.write(piece)));
  const pings = Buffer.concat(Array(1000).fill(frame(PING, 8)));

  socket.push(pings);
  for (let pass = 0; pass < 200; pass++) await setImmediate();
  assert.ok(answered < 8192, `${answered}`);

  while (answered < pings.length) await setImmediate(read());
  assert.equal(answered, pings.length);
});
