import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { filteredFrames } from "../../src/http/websocket.ts";
import { frame } from "../support/websocket.ts";

/** Holds three bytes back, and turns each `a` into `b`. */
function lagging() {
  let held = "";
  const give = (size) => {
    const out = held.slice(0, size);
    held = held.slice(out.length);
    return Buffer.from(out.replaceAll("a", "b"), "latin1");
  };
  return {
    push: (chunk) => give(Math.max(0, (held += chunk.toString("latin1")).length - 3)),
    end: () => give(Infinity),
  };
}

Deno.test("however frames are cut, they leave as they came but for the filter's changes", async () => {
  const message = fc.array(fc.tuple(fc.stringMatching(/^[ax]{0,900}$/, { size: "max" }), fc.boolean()), {
    minLength: 1,
    maxLength: 3,
  });
  const wire = (messages, change) =>
    messages.flatMap((pieces) =>
      pieces.map(([text, ping], i) =>
        (ping ? frame(change("ping a"), 0x89) : "") +
        frame(change(text), (i === pieces.length - 1 ? 0x80 : 0) | (i === 0 ? 1 : 0))
      )
    ).join("");
  await fc.assert(
    fc.asyncProperty(fc.array(message), fc.integer({ min: 1, max: 1000 }), async (messages, size) => {
      const chunks = (wire(messages, (text) => text).match(new RegExp(`[^]{1,${size}}`, "g")) ?? []).map((text) =>
        Buffer.from(text, "latin1")
      );
      const out = Buffer.concat(await Array.fromAsync(filteredFrames(chunks, lagging)));
      assert.equal(out.toString("latin1"), wire(messages, (text) => text.replaceAll("a", "b")));
    }),
    { seed: 5, numRuns: 300 },
  );
});

Deno.test("thousands of frames in one piece are passed on a few at a time", async () => {
  const wire = Buffer.from((frame("x", 0x81) + frame("", 0x89)).repeat(2000), "latin1");

  const pieces = await Array.fromAsync(filteredFrames([wire], lagging));

  assert.deepEqual(Buffer.concat(pieces), wire);
  assert.ok(pieces.every(({ length }) => length < 1000));
});
