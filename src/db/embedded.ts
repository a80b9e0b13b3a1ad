/**
 * Shares the embedded database among the processes of one home. A second process would corrupt its folder, so the
 * first to take the lock serves it on a Unix socket. Everyone connects there, and takes over when the holder is gone.
 */
import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { serveBridge } from "./bridge.ts";
import { socketFolder } from "./location.ts";

const PATIENCE_MS = 100_000;

export function embeddedDatabase(home: string): AsyncDisposable & { connect: () => Promise<Socket> } {
  const held = new AsyncDisposableStack();

  async function holdIfFree(path: string): Promise<boolean> {
    await using stack = new AsyncDisposableStack();
    const lock = stack.use(await Deno.open(join(home, "database.lock"), { create: true, write: true, mode: 0o600 }));
    if (!await lock.tryLock(true)) return false;
    const { startPglite } = await import("./pglite.ts");
    const pglite = stack.use(await startPglite(join(home, "database")));
    rmSync(path, { force: true });
    stack.use(await serveBridge(pglite, path));
    held.use(stack.move());
    return true;
  }

  return {
    async connect() {
      const path = join(socketFolder(home), "postgres");
      const deadline = Date.now() + PATIENCE_MS;
      while (Date.now() < deadline && !held.disposed) {
        const socket = connect(path);
        if (await once(socket, "connect").then(() => true, () => false)) return socket;
        if (!await holdIfFree(path)) await sleep(50);
      }
      throw new Error("another process holds it and does not answer");
    },
    [Symbol.asyncDispose]: () => held.disposeAsync(),
  };
}
