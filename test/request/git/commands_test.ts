import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { FLUSH, pktLine, readCommands } from "../../../src/request/git/commands.ts";

Deno.test("a push's commands may take 1 MiB, however many refs that is", () => {
  const creating = (index, name) => pktLine(`${"0".repeat(40)} ${"a".repeat(40)} refs/heads/${name}-${index}`);
  const read = (length, name) =>
    readCommands(Buffer.concat([...Array.from({ length }, (_, index) => creating(index, name)), FLUSH]));

  assert.equal(read(9500, "feature").commands.length, 9500);
  assert.throws(() => read(4000, "long".repeat(50)), /more than 1 MiB/);
});
