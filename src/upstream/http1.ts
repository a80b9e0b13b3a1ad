/** One HTTP/1 connection to an origin. */
import type { Buffer } from "node:buffer";
import { causeOf } from "../errors.ts";
import { isWhole, tapped } from "../http/body_stream.ts";
import {
  type Body,
  CHUNKED,
  endToEnd,
  forWebSocket,
  type Header,
  headerValue,
  type HttpRequest,
  type HttpResponse,
  isChunked,
} from "../http/message.ts";
import { type Incoming, MessageReader } from "../http/reader.ts";
import { outliveWrites } from "../http/sockets.ts";
import { writeMessage } from "../http/writer.ts";
import { type Caller, IDLE_MS, type Keeper, type OriginConnection, RESPONSE_MS } from "./connection.ts";
import type { Link } from "./dial.ts";
import { LOGIN_REFUSED } from "./parent.ts";

export class Http1Connection implements OriginConnection {
  #reader: MessageReader;
  #uploading = false;

  constructor(readonly link: Link, readonly keeper: Keeper) {
    this.#reader = new MessageReader(link.socket, "RESPONSE");
    this.#reader.onClose = this.close;
  }

  get reusable(): boolean {
    return this.#reader.idle && !this.#uploading && this.link.socket.writableLength === 0;
  }

  close = (): void => {
    this.link.socket.destroy();
    this.keeper.forget(this);
  };

  async send(request: HttpRequest, caller: Caller): Promise<HttpResponse> {
    caller.hangup.listener = this.close;
    this.#reader.sequel = request.method === "HEAD" ? "no body" : "as framed";
    let answered = false;
    // The origin's time runs from the last piece of the body that it took.
    const renew = (): unknown => answered || this.#reader.deadline.set(RESPONSE_MS);
    const upload = this.#write(request, isWhole(request.body) ? request.body : tapped(request.body, renew));
    this.#uploading = upload !== undefined;
    upload?.then(() => this.#uploading = false, (error) => {
      // Where the origin stopped reading, its answer may still be on the way. Otherwise the body broke off.
      if (this.link.socket.writable) {
        this.link.socket.destroy(new Error(`the request's body broke off: ${causeOf(error)}`, { cause: error }));
      }
    });
    const response = await this.#finalResponse(request, caller);
    answered = true;
    const { status, reason, headers, body, trailers } = response;
    if (status === 101) {
      return { status, reason, headers: forWebSocket(headers), body, trailers, channel: this.#reader.detach() };
    }
    const relayed = { status, reason, headers: endToEnd(headers), body, trailers };
    if (isWhole(body)) this.#release(response, caller);
    else relayed.body = this.#releasing(body, response, caller);
    return relayed;
  }

  #write({ method, target, headers, trailers }: HttpRequest, body: Body): Promise<void> | void {
    const { socket, relayed } = this.link;
    const hasBody = !isWhole(body) || body.length > 0;
    // An origin may refuse an upload and close while we still write.
    if (hasBody) outliveWrites(socket);
    // HTTP/2 can send a body with neither.
    const unframed = hasBody && headerValue(headers, "content-length") === undefined &&
      !isChunked(headers);
    const added: Header[] = [...relayed?.login ?? [], ...unframed ? [CHUNKED] : []];
    const message = { headers: added.length > 0 ? [...headers, ...added] : headers, body, trailers };
    return writeMessage(
      socket,
      `${method} ${relayed?.origin ?? ""}${target} HTTP/1.1`,
      message,
      isChunked(message.headers),
    );
  }

  async #finalResponse(request: HttpRequest, caller: Caller): Promise<Incoming> {
    try {
      while (true) {
        const response = await this.#reader.next(RESPONSE_MS);
        if (!response) throw new Error("it closed the connection");
        if (response.status === 407 && this.link.relayed) throw new Error(LOGIN_REFUSED);
        if (response.status >= 200 || (request.upgrade && response.upgrade && response.status === 101)) return response;
        if (response.status === 101) throw new Error("it switched to a protocol that was not asked for");
        // The agent has had its 100 from us, when its body was first wanted.
        if (response.status !== 100) caller.inform({ ...response, headers: endToEnd(response.headers) });
      }
    } catch (error) {
      this.close();
      throw error;
    }
  }

  async *#releasing(body: AsyncIterable<Buffer>, response: Incoming, caller: Caller): AsyncIterable<Buffer> {
    try {
      yield* body;
    } finally {
      this.#release(response, caller);
    }
  }

  #release({ keepAlive, headers }: Incoming, caller: Caller): void {
    caller.hangup.listener = undefined;
    if (!keepAlive || !this.reusable) return this.close();
    // Leaving a second before the origin does keeps a request from crossing its close.
    const promised = /timeout=(\d+)/i.exec(headerValue(headers, "keep-alive") ?? "")?.[1];
    this.#reader.deadline.set(promised ? Math.min(IDLE_MS, Number(promised) * 1000 - 1000) : IDLE_MS);
    this.keeper.keep(this);
  }
}
