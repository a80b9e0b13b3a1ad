/** Spares tests the embedded database's `initdb`, which is most of a first start. Migrations still run in each. */
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./command.ts";

const MAKER = join(ROOT, "src", "db", "pglite.ts");
const CACHE = join(ROOT, ".ci", "cache");

const openLock = (path) => Deno.open(path, { create: true, write: true, mode: 0o600 });

/** The folder that a first start makes, kept for all test files and runs until its makers change. */
async function template() {
  const folder = join(
    CACHE,
    `pglite-${hash("sha1", import.meta.resolve("@electric-sql/pglite") + readFileSync(MAKER))}`,
  );
  mkdirSync(CACHE, { recursive: true });
  using lock = await openLock(`${folder}.lock`);
  await lock.lock(true);
  if (!existsSync(folder)) await (await (await import(MAKER)).startPglite(folder)).close();
  return folder;
}

/** Does nothing where the home has a database, or a process is making one. */
export async function addEmptyDatabase(home) {
  const [from, to] = [await template(), join(home, "database")];
  mkdirSync(home, { recursive: true, mode: 0o700 });
  using lock = await openLock(`${to}.lock`);
  if (await lock.tryLock(true) && !existsSync(to)) execFileSync("cp", ["-Rp", from, to]);
}
