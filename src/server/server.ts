/** The listener, and the life of its connections. */
import { type AddressInfo, createServer, type ListenOptions, type Server, type Socket } from "node:net";
import { keepListening } from "../accepting.ts";
import type { CertificateAuthority } from "../ca/authority.ts";
import { NO_DESCRIPTORS, outOfDescriptors } from "../descriptors.ts";
import { within } from "../http/deadline.ts";
import type { Agents } from "../pipeline/agents.ts";
import type { Services } from "../pipeline/services.ts";
import { Connection } from "./connection.ts";
import { Interception } from "./interception.ts";
import { PLACES } from "./places.ts";

/** How long requests that were cut off get to finish their records. */
const CUT_MS = 2000;
const WATCH_MS = 1000;

export class ProxyServer {
  #server: Server = createServer(
    { allowHalfOpen: true, noDelay: true, keepAlive: true },
    (socket) => this.#accept(socket),
  );
  #listening = new DisposableStack();
  #interception: Interception;
  /** Each with the promise that its last record is finished and its socket closed. */
  #connections = new Map<Connection, Promise<unknown>>();

  constructor(readonly services: Services, authority: CertificateAuthority) {
    this.#interception = new Interception(authority);
  }

  /** Returns the port, or 0 for a Unix socket. */
  async listen(where: ListenOptions): Promise<number> {
    this.#listening.use(await keepListening(this.#server, where));
    // An accept that fails raises no event, so only a look finds the cause.
    const warning = `New connections wait, since ${NO_DESCRIPTORS}. If this lasts, raise ulimit -n.`;
    this.#listening.adopt(
      setInterval(() => outOfDescriptors() && this.services.warn(warning), WATCH_MS),
      clearInterval,
    );
    if (where.path) return 0;
    const { address, port } = this.#server.address() as AddressInfo;
    this.services.upstream.dialler.own.add(address, port);
    return port;
  }

  /** Why it can take no connection now, if it can take none. */
  get unready(): string | undefined {
    if (PLACES.full) return "every connection is taken";
    return outOfDescriptors() ? NO_DESCRIPTORS : undefined;
  }

  reload(agents: Agents): void {
    this.services.agents = agents;
    this.review();
  }

  /** Cuts off the requests under way that would no longer be sent. */
  review(): void {
    for (const connection of this.#connections.keys()) connection.review();
  }

  /** Takes no more requests, lets those under way finish for a while, and then cuts them off. */
  async close(graceMs: number): Promise<void> {
    this.#listening.dispose();
    this.services.approvals.stop();
    for (const connection of this.#connections.keys()) connection.drain();
    const all = Promise.all(this.#connections.values());
    await within(graceMs, all).catch(() => this.cut());
    await within(CUT_MS, all).catch(() => this.services.warn("Some requests did not end, and have no outcome."));
    this.services.upstream.close();
  }

  cut(): void {
    for (const connection of this.#connections.keys()) connection.cut();
  }

  #accept(socket: Socket): void {
    socket.on("error", () => {});
    PLACES.enter(socket);
    const connection = new Connection(socket, this.services, this.#interception);
    socket.on("cut", (cause) => connection.blame(cause));
    const served = connection.serve().catch((error) => {
      socket.destroy();
      this.services.warn(`A connection was dropped after an internal error: ${Deno.inspect(error)}`);
    });
    const closed = new Promise((resolve) => socket.once("close", resolve));
    this.#connections.set(connection, Promise.all([served, closed]).then(() => this.#connections.delete(connection)));
  }
}
