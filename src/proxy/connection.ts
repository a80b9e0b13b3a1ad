/** One connection from an agent: its plain requests, or its tunnel and the requests inside. */
import type { Duplex } from "node:stream";
import { malformed } from "../decide/guards.ts";
import { causeOf } from "../errors.ts";
import { BodyStream } from "../http/body_stream.ts";
import { WireError } from "../http/parser.ts";
import { type Incoming, MessageReader } from "../http/reader.ts";
import { closeGently, peek } from "../http/sockets.ts";
import { drained, writeMessage } from "../http/writer.ts";
import { readAuthority } from "../request/url.ts";
import { readLogin } from "./agents.ts";
import { CHALLENGE, denialAnswer } from "./answers.ts";
import { Entry } from "./entry.ts";
import type { Services, Tunnel } from "./exchange.ts";
import { handle } from "./handler.ts";
import { Http1Exchange, statusLine } from "./http1_exchange.ts";
import type { Interception } from "./interception.ts";

/** Longer than the idle limits of clients' own pools, so that they close first. */
const IDLE_MS = 10 * 60_000;
const TLS_HANDSHAKE = 0x16;

export class Connection {
  #socket: Duplex;
  #exchange?: Http1Exchange;
  #draining = false;

  constructor(readonly raw: Duplex, readonly services: Services, readonly interception: Interception) {
    this.#socket = raw;
  }

  async serve(): Promise<void> {
    const tunnel = await this.#serveHttp1();
    if (tunnel && await this.#enter(tunnel)) await this.#serveHttp1(tunnel);
    closeGently(this.#socket);
  }

  /** Closes the connection as soon as no request is under way. */
  drain(): void {
    this.#draining = true;
    if (this.#exchange) this.#exchange.keepAlive = false;
    else closeGently(this.#socket);
  }

  /** Serves requests until the connection ends, or until it becomes the tunnel that is returned. */
  async #serveHttp1(tunnel?: Tunnel): Promise<Tunnel | undefined> {
    const socket = this.#socket;
    const reader = new MessageReader(socket, "REQUEST");
    let gone = false;
    reader.onClose = () => {
      gone = true;
      this.#exchange?.hangup.fire();
    };
    while (true) {
      let request: Incoming | undefined;
      try {
        request = await reader.next(IDLE_MS);
      } catch (error) {
        if (error instanceof WireError) this.#refuse(error, tunnel);
      }
      if (!request || gone || this.#draining) return;
      const exchange = this.#exchange = new Http1Exchange(socket, request, tunnel);
      const opened = request.method === "CONNECT" && !tunnel
        ? this.#connect(exchange)
        : await handle(exchange, this.services);
      this.#exchange = undefined;
      if (opened) {
        reader.detach();
        return opened;
      }
      if (request.body instanceof BodyStream) request.body.discard();
      if (!exchange.keepAlive) return;
      // An agent that sends requests but reads no responses must not fill our memory with them.
      if (socket.writableNeedDrain) await drained(socket).catch(() => {});
    }
  }

  /** Any host gets its tunnel, since clients hide the body of a refused CONNECT. Nothing is dialled yet. */
  #connect(exchange: Http1Exchange): Tunnel | undefined {
    const { target, headers } = exchange.request;
    const login = readLogin(headers);
    const policy = this.services.agents.identify(login);
    // git and Maven answer the challenge on the same socket, so it stays open.
    if (!policy) return void exchange.respond(CHALLENGE);
    if (!readAuthority(target)?.port) {
      exchange.keepAlive = false;
      const tunnel: Tunnel = { scheme: "http", authority: target.replace(/.*@/, ""), policy };
      return void this.#refuse(new WireError("its CONNECT target is not host:port"), tunnel);
    }
    this.#socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
    return { scheme: "http", authority: target, login, policy };
  }

  /** Starts TLS where the first byte calls for it, and says whether requests can follow. */
  async #enter(tunnel: Tunnel): Promise<boolean> {
    const first = await peek(this.raw, IDLE_MS);
    if (first?.[0] !== TLS_HANDSHAKE) return first !== undefined;
    try {
      const socket = this.#socket = await this.interception.accept(this.raw, readAuthority(tunnel.authority)!.host);
      Object.assign(tunnel, { scheme: "https", servername: socket.servername || undefined });
      return true;
    } catch (error) {
      this.services.warn(
        `A client of ${tunnel.policy.agent} gave up on TLS for ${tunnel.authority} (${
          causeOf(error)
        }). If it does not ` +
          `trust our CA, ${this.interception.authority.certPath}, start it with "crabtrap run" or after "crabtrap env".`,
      );
      return false;
    }
  }

  /** Answers and records what never became a request. Without a login there is no agent to record it under. */
  #refuse({ message, status }: WireError, tunnel?: Tunnel): void {
    const decision = malformed(message, status);
    const policy = tunnel?.policy ?? this.services.agents.identify();
    const entry = policy && new Entry(this.services, policy);
    entry?.begin({ method: tunnel ? "CONNECT" : "-", url: tunnel?.authority ?? "-", headers: [] }, decision);
    const answer = denialAnswer(decision, entry?.id);
    answer.headers.push(["Connection", "close"]);
    writeMessage(this.#socket, statusLine(answer), answer, false);
    entry?.answered(status);
    entry?.finish();
  }
}
