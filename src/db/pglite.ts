/** Starts PGlite so that a commit is on the disk, and a kill at any moment leaves a folder that opens. */
import { PGlite } from "@electric-sql/pglite";
import { existsSync, fsyncSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";

const SETTINGS = ["wal_sync_method=fsync", "shared_buffers=16MB", "max_wal_size=256MB", "wal_init_zero=off"];

type NodeFs = { stream_ops: { fsync?: (stream: { nfd?: number }) => number } };

export async function startPglite(folder: string): Promise<PGlite> {
  if (!existsSync(folder)) await initialise(folder);
  const pglite = await PGlite.create(folder, {
    // PGlite turns syncing off with -F, and Emscripten's file system has no fsync until it is given one.
    startParams: [...PGlite.defaultStartParams.filter((flag) => flag !== "-F"), ...SETTINGS.flatMap((s) => ["-c", s])],
  });
  (pglite.Module as unknown as { NODEFS: NodeFs }).NODEFS.stream_ops.fsync = ({ nfd }) => {
    if (nfd !== undefined) fsyncSync(nfd);
    return 0;
  };
  return pglite;
}

async function initialise(folder: string): Promise<void> {
  const draft = `${folder}.new`;
  rmSync(draft, { recursive: true, force: true });
  Deno.mkdirSync(draft, { mode: 0o700 });
  await (await PGlite.create(draft)).close();
  for (const name of readdirSync(draft, { recursive: true, encoding: "utf8" })) {
    using file = Deno.openSync(join(draft, name));
    file.syncSync();
  }
  Deno.renameSync(draft, folder);
}
