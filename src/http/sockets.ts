/** Sockets and TLS for both legs, with the workarounds that Deno 2.9's `node:tls` needs. */
import type { Buffer } from "node:buffer";
import { Duplex } from "node:stream";
import type { TLSSocket } from "node:tls";

/** How long a closing connection still reads, so that a reset does not wipe out the last response. */
const LINGER_MS = 2_000;

/**
 * Runs a handshake over `raw`, and returns a TLS socket that can be paused and ended.
 * Given the raw socket itself, `node:tls` keeps reading while paused, without bound.
 */
export async function secured(raw: Duplex, handshake: (carrier: Duplex) => Promise<TLSSocket>): Promise<TLSSocket> {
  const carrier = new Duplex({
    allowHalfOpen: true,
    read: () => {},
    write: (chunk: Buffer, _, done) => raw.write(chunk) ? done() : raw.once("drain", done),
    final: (done) => raw.end(done),
    destroy: (error, done) => {
      raw.destroy();
      done(error);
    },
  });
  carrier.on("error", () => {});
  raw.on("data", (chunk) => carrier.push(chunk)).on("end", () => carrier.push(null));
  raw.on("error", (error) => carrier.destroy(error)).on("close", () => raw.readableEnded || carrier.destroy());
  const pending = handshake(carrier);
  raw.resume();
  const socket = await pending;
  socket.allowHalfOpen = true;
  socket.on("error", () => {}).on("close", () => raw.destroy()).on("finish", () => raw.end());
  socket.on("pause", () => raw.pause()).on("resume", () => raw.resume());
  return socket;
}

/** Sends what is buffered, then closes. */
export function closeGently(socket: Duplex): void {
  socket.end(() => {
    if (socket.readableEnded) return socket.destroy();
    const timer = setTimeout(() => socket.destroy(), LINGER_MS);
    socket.once("end", () => socket.destroy()).once("close", () => clearTimeout(timer));
  });
  socket.resume();
}

/** The first bytes that the peer sends, left on the paused socket; nothing if it closes or stays silent. */
export function peek(socket: Duplex, patience: number): Promise<Buffer | undefined> {
  return new Promise((resolve) => {
    const settle = (data?: Buffer): void => {
      clearTimeout(timer);
      socket.off("data", settle).off("end", none).off("close", none).pause();
      if (data) socket.unshift(data);
      resolve(data);
    };
    const none = (): void => settle();
    const timer = setTimeout(none, patience);
    socket.on("data", settle).on("end", none).on("close", none).resume();
  });
}
