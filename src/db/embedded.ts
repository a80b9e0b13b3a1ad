/**
 * Shares the embedded database among the processes of one home. A second process would corrupt its folder, so the
 * first to take the lock serves it on a Unix socket. Everyone connects there, and takes over when the holder is gone.
 */
import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { lazyImport } from "../lazily.ts";
import { serveBridge } from "./bridge.ts";
import { socketFolder } from "./location.ts";

const loadPglite = lazyImport(() => import("./pglite.ts"));

const PATIENCE_MS = 100_000;

export function embeddedDatabase(home: string): AsyncDisposable & { connect: () => Promise<Socket> } {
  let held: AsyncDisposable | undefined;
  let leaving: PromiseLike<unknown> | undefined;
  let disposed = false;

  /** The next connection of any process starts it again. */
  async function letGo(): Promise<void> {
    const last = held;
    held = undefined;
    await (leaving = last?.[Symbol.asyncDispose]() ?? leaving);
  }

  /** Ctrl-Z in a pager stops this process too, and a holder that is stopped would keep every other waiting. */
  async function suspend(): Promise<void> {
    await letGo();
    Deno.kill(Deno.pid, "SIGSTOP");
  }

  async function holdIfFree(path: string): Promise<boolean> {
    await using stack = new AsyncDisposableStack();
    const lock = stack.use(await Deno.open(join(home, "database.lock"), { create: true, write: true, mode: 0o600 }));
    if (!await lock.tryLock(true)) return false;
    const { startPglite } = await loadPglite();
    const pglite = await startPglite(join(home, "database"));
    let alive = true;
    stack.defer(() => alive ? pglite.close() : undefined);
    rmSync(path, { force: true });
    stack.use(await serveBridge(pglite, path, () => (alive = false, letGo())));
    held = stack.move();
    if (disposed) await letGo();
    return true;
  }

  const isCommand = !("postMessage" in self);
  if (isCommand) Deno.addSignalListener("SIGTSTP", suspend);
  return {
    async connect() {
      const path = join(socketFolder(home), "postgres");
      const deadline = Date.now() + PATIENCE_MS;
      while (Date.now() < deadline && !disposed) {
        const socket = connect(path);
        if (await once(socket, "connect").then(() => true, () => false)) return socket;
        if (!await holdIfFree(path)) await sleep(50);
      }
      throw new Error("another process holds it and does not answer");
    },
    [Symbol.asyncDispose]() {
      disposed = true;
      if (isCommand) Deno.removeSignalListener("SIGTSTP", suspend);
      return letGo();
    },
  };
}
