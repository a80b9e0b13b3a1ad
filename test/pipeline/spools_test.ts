import { deepStrictEqual as deepEqual, rejects } from "node:assert";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { Spools } from "../../src/pipeline/spools.ts";
import { tempFolder } from "../support/command.ts";

const pieces = (count) => Array.from({ length: count }, () => randomBytes(100_000));

Deno.test("a spool gives back its bytes, from memory or from a file that has no name", async () => {
  using folder = tempFolder();
  for (const sent of [pieces(2), pieces(9)]) {
    using owner = new DisposableStack();
    const spool = await new Spools(folder.path).fill(ReadableStream.from(sent), Infinity, "agent", owner);
    const whole = Buffer.concat(sent);
    deepEqual(spool.subarray(99_990, 100_010), whole.subarray(99_990, 100_010));
    deepEqual(Buffer.concat(await Array.fromAsync(spool)), whole);
    deepEqual([...Deno.readDirSync(folder.path)], []);
  }
});

Deno.test("a push past its limit is refused, and one that the disk cannot take may be tried again", async () => {
  using folder = tempFolder();
  using owner = new DisposableStack();
  const fill = (path, limit) => new Spools(path).fill(ReadableStream.from(pieces(9)), limit, "agent", owner);
  await rejects(fill(folder.path, 500_000), { unsearchable: true });
  await rejects(fill(folder.write("a file", ""), Infinity), { passing: true });
});
