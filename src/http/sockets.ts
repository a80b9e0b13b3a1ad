/** Sockets and TLS for both legs, with the workarounds that Deno 2.9's `node:tls` needs. */
import type { Buffer } from "node:buffer";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { TLSSocket } from "node:tls";

/** How long a closing connection still reads, so that a reset does not wipe out the last response. */
const LINGER_MS = 2_000;

/** The runtime's own object behind a socket. Under TLS, its parent is the plain socket's. */
interface Handle {
  readStart(): number;
  readStop(): number;
  onread(bytes: Uint8Array): void;
  useUserBuffer(into: Uint8Array): void;
  getpeername?(into: object): number;
  _parent: Handle;
}

const handleOf = (socket: Duplex): Handle | null => (socket as unknown as { _handle: Handle | null })._handle;

/** The socket itself, or the one beneath its TLS. */
export const plainSocket = (socket: Duplex): Socket => (socket as { _parent?: Socket })._parent ?? socket as Socket;

/** Makes a TLS socket pause and end as a plain one does. Call it once the handshake is done. */
export function withBackpressure(socket: TLSSocket): TLSSocket {
  // Its own handle only stops handing data over, and buffers all that arrives: one slow reader took 1.6 GB.
  const handle = handleOf(socket)!;
  handle.readStop = () => handle._parent.readStop();
  // It may have stopped already, if data came with the end of the handshake.
  const handOver = handle.readStart.bind(handle);
  handle.readStart = () => handle._parent.readStart() || handOver();
  socket.allowHalfOpen = true;
  shareReadBuffer(handle._parent);
  return socket.on("error", () => {});
}

const ciphertext = new Uint8Array(64 * 1024);

/** TLS copies what it is given at once, so one buffer serves all sockets. The runtime would make 64 KiB for each read. */
function shareReadBuffer(handle: Handle): void {
  // It learns how many bytes were read from the runtime, and takes only those.
  const decrypt = handle.onread;
  handle.onread = () => decrypt(ciphertext);
  handle.useUserBuffer(ciphertext);
  // The callback is only looked up when reading starts.
  handle.readStop();
  handle.readStart();
}

/** Whether an end was really a reset, which the TLS layer hides. A socket that was reset has no peer any more. */
export function wasReset(socket: Duplex): boolean {
  return Boolean(handleOf(socket)?.getpeername?.({}));
}

/**
 * Makes a failed write stall instead of destroying the socket, so that what the peer said before it closed is still
 * read. Reading then ends, and that closes the socket.
 */
export function outliveWrites(socket: Duplex): void {
  if (Object.hasOwn(socket, "_write")) return;
  const { _write, _writev } = socket;
  socket._write = (chunk, encoding, done) => _write.call(socket, chunk, encoding, (error) => error || done());
  socket._writev = (chunks, done) => _writev!.call(socket, chunks, (error) => error || done());
}

/** Closes in a way that the peer cannot take for the end of a body. */
export function reset(socket: Duplex): void {
  const plain = plainSocket(socket);
  // A Unix socket has no reset, and throws when asked for one.
  if (plain.localPort) plain.resetAndDestroy();
  else plain.destroy();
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
