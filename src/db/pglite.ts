/** Starts PGlite so that a commit is on the disk, and a kill at any moment leaves a folder that opens. */
import { PGlite } from "@electric-sql/pglite";
import { existsSync, fsyncSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { causeOf } from "../errors.ts";
import { selfCommand } from "../self.ts";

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

/** In a process of its own, since it takes 700 MB for two seconds, and a gigabyte where V8 optimises its code. */
async function initialise(folder: string): Promise<void> {
  const drafts = `${folder}.new`;
  // A process that was killed may have left its child at work here.
  rmSync(drafts, { recursive: true, force: true, maxRetries: 10 });
  const draft = join(drafts, crypto.randomUUID());
  Deno.mkdirSync(draft, { recursive: true, mode: 0o700 });
  const [program, ...args] = [...selfCommand(), "initdb", draft];
  const env = { DENO_V8_FLAGS: "--liftoff-only", DENO_NO_UPDATE_CHECK: "1" };
  const child = new Deno.Command(program, {
    args,
    env,
    stdin: "null",
    stdout: "null",
    stderr: "piped",
  });
  const { success, signal, stderr } = await child.spawn().output();
  if (!success) throw new Error(`its creation failed: ${signal ?? new TextDecoder().decode(stderr).trim()}`);
  Deno.renameSync(draft, folder);
  Deno.removeSync(drafts);
}

/** The whole work of that process. Returns its exit code. */
export async function initdb(draft: string): Promise<number> {
  // A Ctrl-C may be meant for an agent, which shares the terminal.
  Deno.addSignalListener("SIGINT", () => {});
  try {
    if (readdirSync(draft).length > 0) throw new Error(`${draft} is not empty`);
    await (await PGlite.create(draft)).close();
    for (const name of readdirSync(draft, { recursive: true, encoding: "utf8" })) {
      using file = Deno.openSync(join(draft, name));
      file.syncSync();
    }
    return 0;
  } catch (error) {
    console.error(causeOf(error));
    return 1;
  }
}
