/** The listener, and the life of its connections. */
import { once } from "node:events";
import { type AddressInfo, createServer, type ListenOptions, type Server, type Socket } from "node:net";
import type { Authority } from "../ca/authority.ts";
import { within } from "../http/deadline.ts";
import { closeGently, reset } from "../http/sockets.ts";
import type { Agents } from "../pipeline/agents.ts";
import type { Services } from "../pipeline/services.ts";
import { denial, TRY_AGAIN } from "../policy/decision.ts";
import { writeLastResponse } from "./bad_connection.ts";
import { Connection } from "./connection.ts";
import { Interception } from "./interception.ts";

const MAX_CONNECTIONS = 10_000;
const FULL = denial("unavailable", `The proxy has ${MAX_CONNECTIONS} open connections already.`, TRY_AGAIN);

export class ProxyServer {
  #server: Server = createServer(
    { allowHalfOpen: true, noDelay: true, keepAlive: true },
    (socket) => this.#accept(socket),
  );
  #interception: Interception;
  /** Each with the promise that its last record is finished and its socket closed. */
  #connections = new Map<Connection, Promise<unknown>>();

  constructor(readonly services: Services, authority: Authority) {
    this.#interception = new Interception(authority);
  }

  /** Returns the port, or 0 for a Unix socket. */
  async listen(where: ListenOptions): Promise<number> {
    await once(this.#server.listen({ ...where, backlog: 4096 }), "listening");
    this.#server.on("error", (error) => this.services.warn(`Cannot accept a connection: ${error.message}`));
    if (where.path) return 0;
    const { address, port } = this.#server.address() as AddressInfo;
    this.services.upstream.dialler.own.add(address, port);
    return port;
  }

  reload(agents: Agents): void {
    this.services.agents = agents;
    for (const connection of this.#connections.keys()) connection.review();
  }

  /** Takes no more requests, lets those under way finish for a while, and then cuts them off. */
  async close(graceMs: number): Promise<void> {
    this.#server.close();
    for (const connection of this.#connections.keys()) connection.drain();
    const all = Promise.all(this.#connections.values());
    await within(graceMs, all).catch(() => this.cut());
    await all;
    this.services.upstream.close();
  }

  cut(): void {
    for (const { raw } of this.#connections.keys()) reset(raw);
  }

  #accept(socket: Socket): void {
    socket.on("error", () => {});
    if (this.#connections.size >= MAX_CONNECTIONS) {
      this.services.warn(FULL.reason);
      writeLastResponse(socket, FULL);
      return closeGently(socket);
    }
    const connection = new Connection(socket, this.services, this.#interception);
    const served = connection.serve().catch((error) => {
      socket.destroy();
      this.services.warn(`A connection was dropped after an internal error: ${Deno.inspect(error)}`);
    });
    const closed = new Promise((resolve) => socket.once("close", resolve));
    this.#connections.set(connection, Promise.all([served, closed]).then(() => this.#connections.delete(connection)));
  }
}
