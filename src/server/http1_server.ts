/** Serves the HTTP/1 requests on one connection, in their order. */
import type { Duplex } from "node:stream";
import { BodyStream } from "../http/body_stream.ts";
import { WireError } from "../http/parser.ts";
import { type Incoming, MessageReader } from "../http/reader.ts";
import { closeGently } from "../http/sockets.ts";
import { drained } from "../http/writer.ts";
import { readLogin } from "../pipeline/agents.ts";
import type { Exchange, Tunnel } from "../pipeline/exchange.ts";
import { handle } from "../pipeline/handle.ts";
import { identify } from "../pipeline/identify.ts";
import type { Services } from "../pipeline/services.ts";
import { listsHost } from "../policy/addresses.ts";
import { readAuthority } from "../request/url.ts";
import { refuseConnection } from "./bad_connection.ts";
import { Http1Exchange } from "./http1_exchange.ts";
import { admits } from "./places.ts";
import { IDLE_MS, type ProtocolServer } from "./protocol.ts";

export class Http1Server implements ProtocolServer {
  #reader: MessageReader;
  #exchange?: Http1Exchange;
  #over = false;

  constructor(readonly socket: Duplex, readonly services: Services, readonly tunnel?: Tunnel) {
    this.#reader = new MessageReader(socket, "REQUEST");
    if (tunnel) this.#reader.agent = tunnel.policy.agent;
    this.#reader.onClose = () => {
      this.#over = true;
      this.#exchange?.hangup.fire();
    };
  }

  /** Serves until the connection ends, or until it becomes the tunnel that is returned. */
  async serve(): Promise<Tunnel | undefined> {
    while (true) {
      let request: Incoming | undefined;
      try {
        request = await this.#reader.next(IDLE_MS);
      } catch (error) {
        if (error instanceof WireError) refuseConnection(this.socket, error, this.services, this.tunnel);
      }
      if (!request || this.#over || !admits(this.socket, request.headers, this.services)) return;
      const tunnel = request.method === "CONNECT" && !this.tunnel && await this.#intercept(request);
      if (tunnel) return tunnel;
      const exchange = this.#exchange = new Http1Exchange(this.socket, this.#reader, request, this.tunnel);
      await handle(exchange, this.services);
      this.#exchange = undefined;
      if (request.body instanceof BodyStream) request.body.discard();
      if (!exchange.keepAlive) return;
      // An agent that sends requests but reads no responses must not fill our memory with them.
      if (this.socket.writableNeedDrain) await drained(this.socket).catch(() => {});
    }
  }

  get exchanges(): Exchange[] {
    return this.#exchange ? [this.#exchange] : [];
  }

  drain(): void {
    this.#over = true;
    if (this.#exchange) this.#exchange.keepAlive = false;
    else closeGently(this.socket);
  }

  /**
   * Any host gets its tunnel, since clients hide the body of a refused CONNECT. Nothing is dialled yet.
   * A CONNECT without a login, with a bad target or for a passthrough host is left to the pipeline.
   */
  async #intercept({ target, headers }: Incoming): Promise<Tunnel | undefined> {
    const sender = await Promise.resolve(identify(readLogin(headers), this.services)).catch(() => undefined);
    const { host = "", port } = readAuthority(target) ?? {};
    if (!sender || !port || this.#over || listsHost(sender.policy.passthrough, host, port)) return undefined;
    this.#reader.detach().write("HTTP/1.1 200 Connection established\r\n\r\n");
    return { scheme: "http", authority: target, ...sender };
  }
}
