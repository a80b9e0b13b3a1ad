/** Connects to an origin: only at an address that was checked, and over TLS only once it is verified. */
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import tls from "node:tls";
import { tamed } from "../http/sockets.ts";
import { isAddress, knownAddresses } from "../policy/addresses.ts";
import { spellAuthority, type Url } from "../request/url.ts";
import { AddressRefused, OriginFailure, within } from "./failure.ts";

const CONNECT_MS = 10_000;
/** How long an address gets while there is another to try. */
const ATTEMPT_MS = 2_000;

export interface Destination {
  url: Url;
  /** Connections are never shared between agents. */
  agent: string;
  permits(address: string): boolean;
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
  address: string;
}

export class Dialler {
  #context?: tls.SecureContext;

  constructor(readonly network: Network) {}

  async open({ url, permits }: Destination): Promise<Link> {
    try {
      const link = await this.#connect(url, permits);
      return url.scheme === "https" ? { ...link, socket: await this.#secure(link.socket, url.host) } : link;
    } catch (error) {
      if (error instanceof AddressRefused) throw error;
      throw new OriginFailure(`Cannot connect to ${spellAuthority(url.host, url.port)}`, error);
    }
  }

  async #connect({ host, port }: Url, permits: Destination["permits"]): Promise<Link> {
    const found = knownAddresses(host) ?? await within(CONNECT_MS, this.network.resolve(host));
    const addresses = found.filter(permits);
    let failure: unknown = new AddressRefused(found[0]);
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

  async #secure(raw: Duplex, host: string): Promise<Duplex> {
    const socket = tls.connect({
      socket: raw,
      host,
      servername: isAddress(host) ? undefined : host,
      secureContext: this.#context ??= tls.createSecureContext({}),
      ALPNProtocols: ["http/1.1"],
      // It is still verified, and refused below. The runtime's own refusal calls an expired certificate unknown.
      rejectUnauthorized: false,
    });
    await within(CONNECT_MS, once(socket.on("error", () => {}), "secureConnect"), () => socket.destroy());
    if (socket.authorized === true) return tamed(socket);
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
