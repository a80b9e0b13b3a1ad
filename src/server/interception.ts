/** The agent's side of TLS, with a leaf for each host. */
import { LRUCache } from "lru-cache";
import type { Duplex } from "node:stream";
import tls from "node:tls";
import type { CertificateAuthority } from "../ca/authority.ts";
import { within } from "../http/deadline.ts";
import { plainSocket, withBackpressure } from "../http/sockets.ts";

const HANDSHAKE_MS = 30_000;
/** In order of preference: HTTP/2 is slower here, so only a client that needs it gets it. */
const PROTOCOLS = ["http/1.1", "h2"];

export class Interception {
  #servers = new LRUCache<string, { server: tls.Server; renewAt: number }>({ max: 4096 });
  /** The handshakes under way, by their plain socket. */
  #handshakes = new WeakMap<Duplex, PromiseWithResolvers<tls.TLSSocket>>();

  constructor(readonly authority: CertificateAuthority) {}

  /** The leaf is chosen by the CONNECT target, since a client sends no name for an IP address. */
  accept(raw: Duplex, host: string): Promise<tls.TLSSocket> {
    if (raw.destroyed) return Promise.reject(new Error("it hung up"));
    const handshake = Promise.withResolvers<tls.TLSSocket>();
    this.#handshakes.set(raw, handshake);
    // The TLS socket inherits this, until `withBackpressure`. Half open, it would not notice an agent that left mid-handshake.
    raw.allowHalfOpen = false;
    // A bare server-side TLSSocket hangs on Deno 2.9, so the socket is handed to a server that never listens.
    this.#serverFor(host).emit("connection", raw);
    raw.on("close", () => handshake.reject(new Error("it hung up")));
    return within(HANDSHAKE_MS, handshake.promise, () => raw.destroy());
  }

  #serverFor(host: string): tls.Server {
    const known = this.#servers.get(host);
    if (known && known.renewAt > Date.now()) return known.server;
    const { cert, key, renewAt } = this.authority.mint(host);
    // Its own timer is turned off: it outlives a failed handshake, and holds that connection's memory for two minutes.
    const server = tls.createServer({ cert, key, ALPNProtocols: PROTOCOLS, handshakeTimeout: -1 })
      // At once, or the runtime reads on through 2 MiB that came with the end of the handshake.
      .on("secureConnection", (socket) => this.#handshakes.get(plainSocket(socket))?.resolve(withBackpressure(socket)))
      .on("tlsClientError", (error, socket) => this.#handshakes.get(plainSocket(socket))?.reject(error));
    this.#servers.set(host, { server, renewAt });
    return server;
  }
}
