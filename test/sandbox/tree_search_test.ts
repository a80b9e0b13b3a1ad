import assert from "node:assert/strict";
import { renameSync, utimesSync } from "node:fs";
import { join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TreeSearch } from "../../src/sandbox/tree_search.ts";
import { tempFolder } from "../support/command.ts";

Deno.test("what is remembered of a tree never hides a change to it", async () => {
  using folder = tempFolder();
  const [root, store] = [join(folder.path, "root"), join(folder.path, "store")];
  for (let count = 0; count < 600; count++) folder.write(`root/${count}/in/plain`, "");
  folder.write("root/0/in/wanted", "");
  const find = () =>
    new TreeSearch(/wanted/, [], store, "key").find([root]).paths.map((path) => relative(root, path)).sort();
  // Only a folder that has been still for a while is remembered.
  await sleep(2100);
  assert.deepEqual(find(), ["0/in/wanted"]);
  assert.equal([...Deno.readDirSync(store)].length, 1);

  const { atime, mtime } = Deno.statSync(join(root, "5/in"));
  folder.write("root/5/in/wanted", "");
  utimesSync(join(root, "5/in"), atime, mtime);
  for (const [from, to] of [["0", "aside"], ["1", "0"], ["aside", "1"]]) renameSync(join(root, from), join(root, to));

  assert.deepEqual(find(), ["1/in/wanted", "5/in/wanted"]);
});
