/** The agent's side of TLS, with a leaf for each host. */
import { LRUCache } from "lru-cache";
import type { Duplex } from "node:stream";
import tls from "node:tls";
import type { Authority } from "../ca/authority.ts";
import { tamed } from "../http/sockets.ts";
import { within } from "../upstream/failure.ts";

const HANDSHAKE_MS = 30_000;
/** In order of preference: HTTP/2 is slower here, so only a client that needs it gets it. */
const PROTOCOLS = ["http/1.1", "h2"];

export class Interception {
  #leaves: LRUCache<string, ReturnType<Authority["mint"]>> = new LRUCache({ max: 4096 });

  constructor(readonly authority: Authority) {}

  /** The leaf is chosen by the CONNECT target, since a client sends no name for an IP address. */
  accept(raw: Duplex, host: string): Promise<tls.TLSSocket> {
    const { cert, key } = this.#leaf(host);
    // A bare server-side TLSSocket hangs on Deno 2.9, so the socket is handed to a server that never listens.
    // Its own timer is turned off: it outlives a failed handshake, and holds that connection's memory for two minutes.
    const server = tls.createServer({ cert, key, ALPNProtocols: PROTOCOLS, handshakeTimeout: -1 });
    // The TLS socket inherits this, until it is tamed. Half open, it would not notice an agent that left mid-handshake.
    raw.allowHalfOpen = false;
    const { promise, resolve, reject } = Promise.withResolvers<tls.TLSSocket>();
    server.on("secureConnection", resolve).on("tlsClientError", reject).emit("connection", raw);
    raw.on("close", () => reject(new Error("it hung up")));
    return within(HANDSHAKE_MS, promise, () => raw.destroy()).then(tamed);
  }

  #leaf(host: string): ReturnType<Authority["mint"]> {
    let leaf = this.#leaves.get(host);
    if (!leaf || leaf.renewAt <= Date.now()) this.#leaves.set(host, leaf = this.authority.mint(host));
    return leaf;
  }
}
