/** A lean HTTPS client, so that the load costs less than the proxy under it. Every answer is checked. */
import { Buffer } from "node:buffer";
import type { Origin } from "./origin.ts";

/** How requests reach the origin. */
export interface Route {
  origin: Origin;
  /** Absent for a direct connection. */
  proxyPort?: number;
  caPem: string;
  /** For a policy with `tokens`. */
  token?: string;
}

/** Holds a reader back, given how many bytes it has had. */
export type Pace = (bytes: number) => Promise<void> | void;

export interface Tunnel extends Disposable {
  /** Sends a whole request, and reads the answer to its end. Returns the size of that body. */
  exchange(request: Uint8Array, pace?: Pace): Promise<number>;
  /** Sends the first part of a request. */
  send(bytes: Uint8Array): Promise<void>;
}

/** Shared by all tunnels, since bodies are only counted. */
const discarded = new Uint8Array(256 * 1024);

export function requestBytes(origin: Origin, path: string, bodyBytes = 0): Uint8Array {
  return Buffer.concat([requestHead(origin, path, bodyBytes), Buffer.alloc(bodyBytes, "some plain text\n")]);
}

export function requestHead({ host, port }: Origin, path: string, bodyBytes = 0, headers: string[] = []): Uint8Array {
  const head = [
    `${bodyBytes ? "POST" : "GET"} ${path} HTTP/1.1`,
    `Host: ${host}:${port}`,
    "User-Agent: crabtrap-bench/1.0",
    "Accept: application/json",
    "Authorization: Bearer not-a-credential",
    ...bodyBytes ? ["Content-Type: text/plain", `Content-Length: ${bodyBytes}`] : [],
    ...headers,
  ];
  return Buffer.from(`${head.join("\r\n")}\r\n\r\n`);
}

export function connectBytes({ host, port }: Origin, token?: string): Uint8Array {
  const login = token ? `Proxy-Authorization: Basic ${btoa(`crabtrap:${token}`)}\r\n` : "";
  return Buffer.from(`CONNECT ${host}:${port} HTTP/1.1\r\nHost: ${host}:${port}\r\n${login}\r\n`);
}

/** A connection that is ready for the TLS handshake. */
export async function connect({ origin, proxyPort, token }: Route): Promise<Deno.TcpConn> {
  const socket = await Deno.connect({ hostname: "127.0.0.1", port: proxyPort ?? origin.port });
  socket.setNoDelay(true);
  if (proxyPort) {
    await writeAll(socket, connectBytes(origin, token));
    await readHead(socket, Buffer.allocUnsafe(1024));
  }
  return socket;
}

export async function openTunnel(route: Route): Promise<Tunnel> {
  const { origin, caPem } = route;
  const buffer = Buffer.allocUnsafe(4096);
  const socket = await connect(route);
  const tls = await Deno.startTls(socket, { hostname: origin.host, caCerts: [caPem], alpnProtocols: ["http/1.1"] });
  return {
    async exchange(request, pace) {
      await writeAll(tls, request);
      const { head, extra } = await readHead(tls, buffer);
      const length = Number(head.match(/\r\ncontent-length: *(\d+)/i)?.[1]);
      if (Number.isNaN(length)) throw new Error(`An answer has no Content-Length:\n${head}`);
      for (let got = extra; got < length;) {
        got += await readSome(tls, discarded);
        if (pace) await pace(got);
      }
      return length;
    },
    send: (bytes) => writeAll(tls, bytes),
    [Symbol.dispose]: () => tls.close(),
  };
}

/** `extra` is how much of the body came with the head. */
async function readHead(socket: Deno.Conn, buffer: Buffer): Promise<{ head: string; extra: number }> {
  for (let filled = 0;;) {
    filled += await readSome(socket, buffer.subarray(filled));
    const text = buffer.toString("latin1", 0, filled);
    const end = text.indexOf("\r\n\r\n");
    if (end < 0) continue;
    if (!text.startsWith("HTTP/1.1 200")) throw new Error(`A request failed:\n${text}`);
    return { head: text.slice(0, end), extra: filled - end - 4 };
  }
}

async function readSome(socket: Deno.Conn, into: Uint8Array): Promise<number> {
  const count = await socket.read(into);
  if (!count) throw new Error("A connection closed before its answer was whole.");
  return count;
}

async function writeAll(socket: Deno.Conn, bytes: Uint8Array): Promise<void> {
  for (let sent = 0; sent < bytes.length;) sent += await socket.write(bytes.subarray(sent));
}
