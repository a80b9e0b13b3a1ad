/** One HTTP/1 connection to an origin. */
import type { Buffer } from "node:buffer";
import { isWhole } from "../http/body_stream.ts";
import type { Hangup } from "../http/hangup.ts";
import { endToEnd, headerValue, type HttpRequest, type HttpResponse, isChunked } from "../http/message.ts";
import { type Incoming, MessageReader } from "../http/reader.ts";
import { writeMessage } from "../http/writer.ts";
import type { Link } from "./dial.ts";

/** Models think for minutes before they send a header. */
export const RESPONSE_MS = 15 * 60_000;
const IDLE_MS = 30_000;

/** Whoever waits for the response. */
export interface Caller {
  readonly hangup: Hangup;
  /** Passes on an interim response, such as 103. */
  inform(response: HttpResponse): void;
}

export interface Keeper {
  /** The connection is free for another request. */
  keep(connection: Http1Connection): void;
  forget(connection: Http1Connection): void;
}

export class Http1Connection {
  #reader: MessageReader;
  #uploading = false;

  constructor(readonly link: Link, readonly keeper: Keeper) {
    this.#reader = new MessageReader(link.socket, "RESPONSE");
    this.#reader.onClose = this.close;
  }

  get reusable(): boolean {
    return this.#reader.idle && !this.#uploading;
  }

  close = (): void => {
    this.link.socket.destroy();
    this.keeper.forget(this);
  };

  async send(request: HttpRequest, caller: Caller): Promise<HttpResponse> {
    caller.hangup.listener = this.close;
    this.#reader.bodiless = request.method === "HEAD";
    let answered = false;
    const upload = writeMessage(
      this.link.socket,
      `${request.method} ${request.target} HTTP/1.1`,
      request,
      isChunked(request.headers),
    );
    this.#uploading = upload !== undefined;
    upload?.then(() => {
      this.#uploading = false;
      if (!answered) this.#reader.deadline.set(RESPONSE_MS);
    }, () => {
      // Where the origin stopped reading, its answer may still be on the way. Otherwise the body broke off.
      if (this.link.socket.writable) this.close();
    });
    const response = await this.#finalResponse(caller);
    answered = true;
    const { status, reason, headers, body, trailers } = response;
    const relayed = { status, reason, headers: endToEnd(headers), body, trailers };
    if (isWhole(body)) this.#release(response, caller);
    else relayed.body = this.#releasing(body, response, caller);
    return relayed;
  }

  async #finalResponse(caller: Caller): Promise<Incoming> {
    try {
      while (true) {
        const response = await this.#reader.next(this.#uploading ? Infinity : RESPONSE_MS);
        if (!response) throw new Error("it closed the connection");
        if (response.status >= 200) return response;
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
