/** One connection from an agent: its plain requests, or its tunnel and whichever protocol is spoken inside. */
import type { Duplex } from "node:stream";
import { causeOf } from "../errors.ts";
import { NotHttp } from "../http/parser.ts";
import { closeGently, peek, reset } from "../http/sockets.ts";
import { lazyImport } from "../lazily.ts";
import type { Tunnel } from "../pipeline/exchange.ts";
import type { Services } from "../pipeline/services.ts";
import { readAuthority } from "../request/url.ts";
import { turn } from "../turns.ts";
import { refuseConnection, shownAuthority } from "./bad_connection.ts";
import { Http1Server } from "./http1_server.ts";
import type { Interception } from "./interception.ts";
import type { ProtocolServer } from "./protocol.ts";

/** Few agents need HTTP/2, and it is slow to load. */
const http2 = lazyImport(() => import("./http2_server.ts"));

const FIRST_BYTE_MS = 30_000;
const TLS_HANDSHAKE = 0x16;
const HTTP2_PREFACE = "PRI ";

export class Connection {
  #socket: Duplex;
  #server?: ProtocolServer;

  constructor(readonly raw: Duplex, readonly services: Services, readonly interception: Interception) {
    this.#socket = raw;
  }

  async serve(): Promise<void> {
    const tunnel = await (this.#server = new Http1Server(this.raw, this.services)).serve();
    this.#server = undefined;
    if (tunnel) await this.#serveTunnel(tunnel);
    closeGently(this.#socket);
  }

  /** After a reload, cuts off what it no longer allows. */
  review(): void {
    for (const exchange of this.#server?.exchanges ?? []) exchange.review?.();
  }

  cut(): void {
    this.blame("the proxy stopped");
    reset(this.raw);
  }

  /** Tells the records of the requests under way that it is the proxy that closes the socket, and why. */
  blame(cause: string): void {
    for (const { hangup } of this.#server?.exchanges ?? []) if (!hangup.happened) hangup.cause = cause;
  }

  drain(): void {
    if (this.#server) this.#server.drain();
    else this.raw.destroy();
  }

  async #serveTunnel(tunnel: Tunnel): Promise<void> {
    const first = await peek(this.raw, FIRST_BYTE_MS);
    if (!first) {
      if (this.raw.readable) {
        refuseConnection(this.raw, new NotHttp("nothing came through the tunnel", 408), this.services, tunnel);
      }
      return;
    }
    const protocol = first[0] === TLS_HANDSHAKE
      ? await this.#startTls(tunnel)
      : first.toString("latin1", 0, HTTP2_PREFACE.length) === HTTP2_PREFACE
      ? "h2"
      : "http/1.1";
    if (!protocol) return;
    const Server = protocol === "h2" ? (await http2()).Http2Server : Http1Server;
    await (this.#server = new Server(this.#socket, this.services, tunnel)).serve();
  }

  /** Returns the protocol that was agreed on, or nothing if the handshake failed. */
  async #startTls(tunnel: Tunnel): Promise<string | undefined> {
    await turn(tunnel.policy.agent);
    try {
      const socket = this.#socket = await this.interception.accept(this.raw, readAuthority(tunnel.authority)!.host);
      Object.assign(tunnel, { scheme: "https", servername: socket.servername || undefined });
      return socket.alpnProtocol || "http/1.1";
    } catch (error) {
      this.services.warn(
        `A client of ${tunnel.policy.agent} gave up on TLS for ${shownAuthority(tunnel, this.services)} ` +
          `(${causeOf(error)}). If it does not ` +
          `trust our CA, ${this.interception.authority.certPath}, start it with "crabtrap run" or after "crabtrap env".`,
      );
    }
  }
}
