import type { Duplex } from "node:stream";
import { isWhole } from "../http/body_stream.ts";
import { Hangup } from "../http/hangup.ts";
import {
  carriesBody,
  CHUNKED,
  type Header,
  headerList,
  headerValue,
  type HttpResponse,
  isChunked,
  NO_BODY,
  withoutHeaders,
} from "../http/message.ts";
import type { Incoming, MessageReader } from "../http/reader.ts";
import { plainSocket, reset } from "../http/sockets.ts";
import { writeMessage } from "../http/writer.ts";
import type { Exchange, Tunnel } from "../pipeline/exchange.ts";
import { BROKEN_OFF } from "../sandbox/broken_off.ts";

const CONTINUE: HttpResponse = { status: 100, reason: "Continue", headers: [], body: NO_BODY, trailers: [] };

/** One request and its response on an agent's HTTP/1 connection. */
export class Http1Exchange implements Exchange {
  readonly hangup: Hangup = new Hangup();
  /** Whether the connection can take another request after this one. */
  keepAlive: boolean;
  #socket: Duplex;
  #awaitsInvitation: boolean;
  /** Only the close marks the end of the body, so a gentle one would make a part look whole. */
  #endsByClose = false;

  constructor(socket: Duplex, readonly reader: MessageReader, readonly request: Incoming, readonly tunnel?: Tunnel) {
    this.#socket = socket;
    this.keepAlive = request.keepAlive;
    this.#awaitsInvitation = !isWhole(request.body) && headerList(request.headers, "expect").includes("100-continue");
  }

  invite(): void {
    if (this.#awaitsInvitation) this.inform(CONTINUE);
    this.#awaitsInvitation = false;
  }

  inform(response: HttpResponse): void {
    if (this.request.version === 11) writeMessage(this.#socket, statusLine(response), response, false);
  }

  respond(response: HttpResponse): Promise<void> | void {
    // An agent that was never invited may send its body or not, so nothing after this can be trusted to be a request.
    if (this.#awaitsInvitation) this.keepAlive = false;
    this.#awaitsInvitation = false;
    const hasBody = carriesBody(this.request.method, response.status);
    const headers = this.#withConnection(hasBody ? this.#framed(response.headers) : response.headers);
    this.#endsByClose = hasBody && !isChunked(headers) && headerValue(headers, "content-length") === undefined;
    const message = { headers, body: hasBody ? response.body : NO_BODY, trailers: response.trailers };
    return writeMessage(this.#socket, statusLine(response), message, hasBody && isChunked(headers))?.catch((error) => {
      this.keepAlive = false;
      if (this.#endsByClose) this.#breakOff();
      throw error;
    });
  }

  switchProtocols(response: HttpResponse): Duplex {
    this.keepAlive = false;
    writeMessage(this.#socket, statusLine(response), response, false);
    return this.reader.detach();
  }

  abort(): void {
    this.#breakOff();
    this.hangup.fire();
  }

  #breakOff(): void {
    const socket = plainSocket(this.#socket);
    const plainToSandbox = socket === this.#socket && !socket.localPort;
    if (!this.#endsByClose || !plainToSandbox) reset(socket);
    else if (socket.writable) socket.end(BROKEN_OFF, () => socket.destroy());
  }

  /** Gives a body without a length an end that the agent can tell from a break. */
  #framed(headers: Header[]): Header[] {
    if (headerValue(headers, "content-length") !== undefined) return headers;
    if (this.request.version === 11) {
      return isChunked(headers) ? headers : [...headers, CHUNKED];
    }
    this.keepAlive = false;
    return withoutHeaders(headers, "transfer-encoding");
  }

  #withConnection(headers: Header[]): Header[] {
    if (this.keepAlive && this.request.version === 11) return headers;
    return [...headers, ["Connection", this.keepAlive ? "keep-alive" : "close"]];
  }
}

export function statusLine({ status, reason }: HttpResponse): string {
  return `HTTP/1.1 ${status} ${reason}`;
}
