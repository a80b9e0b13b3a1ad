/**
 * Serves PGlite's one backend to many clients. A client owns it from its first message until a Sync or a Query ends
 * outside a transaction, so no client ever sees another's statement or uncommitted rows.
 */
import type { PGlite } from "@electric-sql/pglite";
import { Buffer } from "node:buffer";
import { createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { keepListening } from "../accepting.ts";

const [QUERY, SYNC, TERMINATE, COPY_DATA, COPY_IN] = Buffer.from("QSXdG");
const COPY_IN_RESPONSE = Buffer.from([COPY_IN, 0, 0, 0, 7, 0, 0, 0]);
const SYNC_MESSAGE = Buffer.from([SYNC, 0, 0, 0, 4]);
const COPY_FROM_CLIENT = /^\s*copy\b[^;]*\bfrom\s+stdin\b/i;

const IDLE_TURN_MS = 60_000;

/** PGlite has no background processes, so upkeep follows every so many bytes from clients. */
const UPKEEP_BYTES = 128 * 1024 * 1024;
const UPKEEP = [
  "analyze crabtrap.records (id, agent, method, decision)",
  "vacuum crabtrap.batches, crabtrap.tallies",
  "checkpoint",
];

/** `died` is called if the backend fails, after which it can serve nobody. */
export async function serveBridge(pglite: PGlite, path: string, died: () => void): Promise<AsyncDisposable> {
  const clients = new Map<Socket, Promise<void>>();
  let queue = Promise.resolve();
  let greeting: Uint8Array | undefined;
  let received = 0;
  let dead = false;

  /** Waits for the backend, and returns the function that passes it on. */
  async function takeTurn(): Promise<() => void> {
    const [earlier, { promise, resolve }] = [queue, Promise.withResolvers<void>()];
    queue = promise;
    await earlier;
    return resolve;
  }

  async function execute(message: Uint8Array): Promise<Buffer> {
    // A backend that has exited would spin for good on the next message.
    if (dead) throw new Error("the backend has died");
    const parts: Uint8Array[] = [];
    await pglite.execProtocolRawStream(message, { onRawData: (bytes) => parts.push(bytes.slice()) }).catch((error) => {
      dead = true;
      died();
      throw error;
    });
    received += message.length;
    return Buffer.concat(parts);
  }

  async function serve(socket: Socket): Promise<void> {
    let release: (() => void) | undefined;
    let copy: Buffer[] = [];
    // A client that is stopped in the middle of its turn would keep every other waiting.
    const idle = setTimeout(() => release && socket.destroy(), IDLE_TURN_MS);
    try {
      for await (const message of messages(socket)) {
        const type = message[0];
        if (type === TERMINATE) break;
        release ??= await takeTurn();
        idle.refresh();
        if (type === 0) {
          socket.write(greeting ??= await execute(message));
        } else if (type === COPY_DATA || (type === QUERY && COPY_FROM_CLIENT.test(message.toString("latin1", 5)))) {
          // The backend dies if it has to wait for input, so it is given a COPY only once that is whole.
          if (copy.push(message) === 1) socket.write(COPY_IN_RESPONSE);
          continue;
        } else if (copy.length > 0) {
          const answer = await execute(Buffer.concat([...copy, message]));
          socket.write(answer[0] === COPY_IN ? answer.subarray(1 + answer.readUInt32BE(1)) : answer);
          copy = [];
        } else {
          const answer = await execute(message);
          const ends = type === SYNC || type === QUERY;
          socket.write(ends ? answer : withoutReady(answer));
          idle.refresh();
          if (!ends) continue;
        }
        if (pglite.isInTransaction()) continue;
        if (received > UPKEEP_BYTES) {
          received = 0;
          for (const statement of UPKEEP) await pglite.exec(statement);
        }
        release();
        release = undefined;
      }
    } finally {
      clearTimeout(idle);
      socket.destroy();
      if (release) await execute(SYNC_MESSAGE).then(() => pglite.exec("rollback")).finally(release);
    }
  }

  const server = createServer((socket) => {
    // A client that vanishes is no fault of ours, and has been rolled back.
    clients.set(socket, serve(socket.on("error", () => {})).catch(() => {}).finally(() => clients.delete(socket)));
  });
  const listening = await keepListening(server, { path });

  return {
    async [Symbol.asyncDispose]() {
      listening[Symbol.dispose]();
      const patience = new AbortController();
      await Promise.race([queue, sleep(2000, undefined, { signal: patience.signal })]);
      patience.abort();
      for (const socket of clients.keys()) socket.destroy();
      await Promise.all(clients.values());
    },
  };
}

/** After an error PGlite may say ReadyForQuery at once, where Postgres says it only at the Sync. */
function withoutReady(answer: Buffer): Buffer {
  return answer.toString("latin1", answer.length - 6, answer.length - 1) === "Z\0\0\0\x05"
    ? answer.subarray(0, -6)
    : answer;
}

/** Whole messages. Only the first has no type byte, so it begins with the zero of its length. */
async function* messages(socket: Socket): AsyncGenerator<Buffer> {
  let chunks: Buffer[] = [];
  let size = 0;
  let needed = 5;
  for await (const chunk of socket) {
    chunks.push(chunk);
    if ((size += chunk.length) < needed) continue;
    let rest = Buffer.concat(chunks);
    while (true) {
      needed = rest.length < 5 ? 5 : Math.max(5, rest[0] === 0 ? rest.readUInt32BE(0) : 1 + rest.readUInt32BE(1));
      if (rest.length < needed) break;
      yield rest.subarray(0, needed);
      rest = rest.subarray(needed);
    }
    [chunks, size] = [[rest], rest.length];
  }
}
