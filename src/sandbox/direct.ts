/** Catches the connections of clients that ignore the proxy variables, and makes each a tunnel through the proxy. */
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { MessageReader } from "../http/reader.ts";
import { outliveWrites, peek } from "../http/sockets.ts";
import { listsHost } from "../policy/addresses.ts";
import { hostKeys } from "../policy/pattern.ts";
import { spellAuthority } from "../request/url.ts";
import { splice } from "./link.ts";
import { Resolver } from "./resolver.ts";
import { addressesOf, type Routes } from "./routes.ts";
import { serverNameIn } from "./server_name.ts";

/** On these, every address is caught. */
const WEB_PORTS = [80, 443];
const FIRST_BYTE_MS = 30_000;

export class DirectConnections {
  #servers = new Map<string, Promise<unknown>>();
  /** The names that were resolved are listened for one by one, so that the command's own servers can have those ports. */
  #resolver = new Resolver((name, address) => this.#listenFor(name, address));

  constructor(readonly routes: Routes) {}

  async start(ownsAllAddresses: boolean): Promise<void> {
    this.#resolver.ownsAll = ownsAllAddresses;
    const web = WEB_PORTS.filter((port) => !this.routes.published.includes(port));
    await Promise.all([this.#resolver.listen(), ...web.map((port) => this.#listen("0.0.0.0", port)), this.update()]);
  }

  /** Listens where the policy now says. What it no longer names stays open, and the proxy denies it. */
  async update(): Promise<void> {
    const known = this.routes.named.flatMap(({ host, port }) => {
      const addresses = this.routes.isOwn(host, port) ? [] : addressesOf(host) ?? [];
      return addresses.map((address) => this.#listen(address, port));
    });
    await Promise.all([...known, ...this.#resolver.entries().map(([name, address]) => this.#listenFor(name, address))]);
  }

  #listenFor(name: string, address: string): Promise<unknown> {
    const keys = hostKeys(name);
    const named = this.routes.named.filter(({ host }) => keys.includes(host));
    return Promise.all(named.map(({ port }) => this.#listen(address, port)));
  }

  #listen(host: string, port: number): Promise<unknown> {
    const key = spellAuthority(host, port);
    return this.#servers.getOrInsertComputed(key, () => {
      const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
        this.#tunnel(client.on("error", () => {})).catch(() => client.destroy());
      });
      // A port that is taken is served already: by us on every address, or by a server of the command's.
      return once(server.listen({ host, port, backlog: 4096 }), "listening").catch(() => this.#servers.delete(key));
    });
  }

  async #tunnel(client: Socket): Promise<void> {
    const port = client.localPort!;
    const authority = spellAuthority(await this.#hostOf(client, port), port);
    const proxy = connect({ path: this.routes.proxySocket, allowHalfOpen: true });
    client.on("close", () => proxy.destroy());
    outliveWrites(proxy);
    const reader = new MessageReader(proxy, "RESPONSE");
    reader.sequel = "tunnel";
    proxy.write(
      `CONNECT ${authority} HTTP/1.1\r\nHost: ${authority}\r\nProxy-Authorization: ${this.routes.login}\r\n\r\n`,
    );
    const response = await reader.next(Infinity);
    if (response?.status !== 200) return void client.resetAndDestroy();
    splice(client, reader.detach() as Socket);
  }

  async #hostOf(client: Socket, port: number): Promise<string> {
    const address = client.localAddress!;
    const resolved = this.#resolver.nameAt(address);
    if (resolved) return resolved;
    const names = this.routes.named.filter((it) => it.port === port && addressesOf(it.host)?.includes(address))
      .map(({ host }) => host);
    // In other protocols the server may speak first, so there is nothing to wait for.
    const unread = [...names, address].find((host) => listsHost(this.routes.passthrough, host, port));
    if (unread) return unread;
    const first = await peek(client, FIRST_BYTE_MS);
    // TLS names no address, and Java leaves out a name without a dot, such as localhost.
    return (first && serverNameIn(first)) ?? (names.includes(address) ? address : names[0] ?? address);
  }
}
