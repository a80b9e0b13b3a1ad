/** Sockets and TLS for both legs, with the workarounds that Deno 2.9's `node:tls` needs. */
import type { Buffer } from "node:buffer";
import type { Duplex } from "node:stream";
import type { TLSSocket } from "node:tls";

/** How long a closing connection still reads, so that a reset does not wipe out the last response. */
const LINGER_MS = 2_000;

interface Reading {
  readStart(): number;
  readStop(): number;
}

/** Makes a TLS socket pause and end as a plain one does. Call it once the handshake is done. */
export function tamed(socket: TLSSocket): TLSSocket {
  // Its own handle only stops handing data over, and buffers all that arrives: one slow reader took 1.6 GB.
  const handle = (socket as unknown as { _handle: Reading & { _parent: Reading } })._handle;
  handle.readStop = () => handle._parent.readStop();
  // It may have stopped already, if data came with the end of the handshake.
  const handOver = handle.readStart.bind(handle);
  handle.readStart = () => handle._parent.readStart() || handOver();
  socket.allowHalfOpen = true;
  return socket.on("error", () => {});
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
