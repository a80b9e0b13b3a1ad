/** Connects to an origin: only at an address that was checked, and over TLS only once it is verified. */
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import tls from "node:tls";
import { within } from "../http/deadline.ts";
import type { Header } from "../http/message.ts";
import { withBackpressure } from "../http/sockets.ts";
import { isAddress, isLoopback, knownAddresses, listsHost } from "../policy/addresses.ts";
import { spellAuthority, type Url } from "../request/url.ts";
import { AddressRefused, OriginFailure } from "./failure.ts";
import { OwnListeners } from "./listeners.ts";
import { type Parent, tunnelThrough } from "./parent.ts";

const CONNECT_MS = 10_000;
/** How long an address gets while there is another to try. */
const ATTEMPT_MS = 2_000;
const NO_PROTOCOL = "ERR_SSL_TLSV1_ALERT_NO_APPLICATION_PROTOCOL";

export interface Destination {
  url: Url;
  /** Connections are never shared between agents. */
  agent: string;
  permits(address: string): boolean;
  /** Asked once the connection is there, just before the first byte is written. */
  confirms(): boolean;
}

/** The two ways in which anything leaves this process for an origin. */
export interface Network {
  resolve(host: string): Promise<string[]>;
  connect(address: string, port: number): Socket;
}

export const SYSTEM_NETWORK: Network = {
  resolve: async (host) => (await lookup(host, { all: true, order: "ipv4first" })).map(({ address }) => address),
  connect: (host, port) => connect({ host, port, allowHalfOpen: true, noDelay: true, keepAlive: true }),
};

export interface Link {
  socket: Duplex;
  /** Absent where a parent proxy chose it. */
  address?: string;
  http2?: boolean;
  /** Set where the socket leads to a parent proxy, which takes each request with its whole URL. */
  relayed?: { origin: string; login: Header[] };
}

/** What a link is for: requests in that version by preference, a WebSocket, or bytes that are not ours to read. */
export type Purpose = "http/1.1" | "h2" | "websocket" | "bytes";

export class Dialler {
  readonly own: OwnListeners = new OwnListeners();
  #context?: tls.SecureContext;

  constructor(readonly network: Network, readonly parent?: Parent) {}

  async open(destination: Destination, purpose: Purpose): Promise<Link> {
    const { url } = destination;
    try {
      const link = await this.#reach(destination, purpose);
      if (purpose === "bytes" || url.scheme === "http") return { ...link, http2: purpose === "h2" };
      const socket = await this.#secure(link.socket, url.host, purpose === "h2" ? ["h2", "http/1.1"] : ["http/1.1"]);
      return { ...link, socket, http2: socket.alpnProtocol === "h2" };
    } catch (error) {
      if (error instanceof AddressRefused) throw error;
      // The agent might have agreed on HTTP/2 with an origin that speaks nothing else, had we not been between them.
      if (purpose === "http/1.1" && (error as { code?: string }).code === NO_PROTOCOL) {
        return this.open(destination, "h2");
      }
      throw new OriginFailure(`Cannot connect to ${spellAuthority(url.host, url.port)}`, error);
    }
  }

  async #reach({ url, permits }: Destination, purpose: Purpose): Promise<Link> {
    const { parent } = this;
    const direct = !parent || isLoopback(url.host) || listsHost(parent.bypass, url.host, url.port);
    if (direct) return await this.#connect(url, permits);
    const own = knownAddresses(url.host)?.find((address) => this.own.has(address, url.port));
    if (own) throw new AddressRefused(own, true);
    const { socket } = await this.#connect(parent, () => true).catch((error) => {
      const cause = error instanceof AddressRefused ? new Error("it is this proxy itself") : error;
      throw new OriginFailure("the parent proxy cannot be reached", cause);
    });
    // Many parents give tunnels only to port 443.
    if (url.scheme === "http" && purpose === "http/1.1") {
      return { socket, relayed: { origin: url.origin, login: parent.login } };
    }
    await tunnelThrough(socket, parent, url, CONNECT_MS).catch((error) => {
      socket.destroy();
      throw error;
    });
    return { socket };
  }

  async #connect({ host, port }: { host: string; port: number }, permits: Destination["permits"]): Promise<Link> {
    const found = knownAddresses(host) ?? await within(CONNECT_MS, this.network.resolve(host));
    const own = found.find((address) => this.own.has(address, port));
    const addresses = own ? [] : found.filter(permits);
    let failure: unknown = addresses.length === 0 && new AddressRefused(found[0], own !== undefined);
    for (const address of addresses) {
      const socket = this.network.connect(address, port).on("error", () => {});
      try {
        await within(
          address === addresses.at(-1) ? CONNECT_MS : ATTEMPT_MS,
          once(socket, "connect"),
          () => socket.destroy(),
        );
        return { socket, address };
      } catch (error) {
        // That `localhost` has no IPv6 route says less than that its IPv4 port is closed.
        if (address === addresses[0]) failure = error;
      }
    }
    throw failure;
  }

  async #secure(raw: Duplex, host: string, protocols: string[]): Promise<tls.TLSSocket> {
    const socket = tls.connect({
      socket: raw,
      host,
      servername: isAddress(host) ? undefined : host,
      secureContext: this.#context ??= tls.createSecureContext({}),
      ALPNProtocols: protocols,
      // It is still verified, and refused below. The runtime's own refusal calls an expired certificate unknown.
      rejectUnauthorized: false,
    });
    await within(CONNECT_MS, once(socket.on("error", () => {}), "secureConnect"), () => socket.destroy());
    if (socket.authorized === true) return withBackpressure(socket);
    const refusal = certificateFault(socket);
    socket.destroy();
    throw refusal;
  }
}

function certificateFault(socket: tls.TLSSocket): Error {
  const { valid_from, valid_to } = socket.getPeerCertificate();
  if (Date.parse(valid_to) < Date.now()) return new Error("its certificate has expired");
  if (Date.parse(valid_from) > Date.now()) return new Error("its certificate is not valid yet");
  const code = `${socket.authorizationError}`;
  return Object.assign(new Error(`its certificate is refused (${code})`), { code });
}
