/** One HTTP/2 connection to an origin, shared by all of an agent's requests to it. */
import { type ClientHttp2Session, connect, type IncomingHttpHeaders } from "node:http2";
import { within } from "../http/deadline.ts";
import {
  CANCEL,
  outgoing,
  receive,
  regularHeaders,
  sendBody,
  SESSION_OPTIONS,
  streamOptions,
  withDeferredEnd,
} from "../http/http2.ts";
import { paceFrames } from "../http/http2_pacing.ts";
import { endToEnd, headerValue, type HttpRequest, type HttpResponse, NO_BODY } from "../http/message.ts";
import type { Url } from "../request/url.ts";
import { type Caller, IDLE_MS, type Keeper, type OriginConnection, RESPONSE_MS } from "./connection.ts";
import type { Link } from "./dial.ts";

export class Http2Connection implements OriginConnection {
  #session: ClientHttp2Session;
  /** For each stream, what to do if the origin leaves. */
  #streams = new Set<() => void>();

  constructor(readonly link: Link, readonly keeper: Keeper, readonly url: Url, agent: string) {
    this.#session = withDeferredEnd(connect(url.origin, { ...SESSION_OPTIONS, createConnection: () => link.socket }));
    paceFrames(this.#session, link.socket, agent);
    this.#session.on("close", () => keeper.forget(this)).on("goaway", () => keeper.forget(this));
    this.#session.on("timeout", () => this.#streams.size === 0 && this.close()).setTimeout(IDLE_MS);
    // The runtime does not notice an origin that closes without a GOAWAY.
    link.socket.once("end", () => {
      for (const left of this.#streams) left();
      this.close();
    });
  }

  get reusable(): boolean {
    return !this.#session.closed && !this.#session.destroyed && !this.link.socket.destroyed;
  }

  /** Lets the streams under way finish. */
  close(): void {
    this.keeper.forget(this);
    this.#session.close();
  }

  async send(request: HttpRequest, caller: Caller): Promise<HttpResponse> {
    const stream = this.#session.request({
      ":method": request.method,
      ":scheme": this.url.scheme,
      ":authority": headerValue(request.headers, "host"),
      ":path": request.target,
      ...outgoing(request.headers),
    }, streamOptions(request));
    this.keeper.keep(this);
    const cancel = caller.hangup.listener = () => stream.close(CANCEL);
    const { promise, resolve, reject } = Promise.withResolvers<HttpResponse>();
    const left = (): void => {
      // A response that has come whole may still wait for a slow agent.
      if (!stream.closed && !stream.state.remoteClose) stream.destroy(new Error("it closed the connection"));
    };
    this.#streams.add(left);
    stream.on("error", reject).on("close", () => {
      this.#streams.delete(left);
      reject(new Error("it reset the stream"));
    });
    stream.on("headers", (head: IncomingHttpHeaders, _: number, raw?: string[]) => {
      const status = Number(head[":status"]);
      if (status !== 100) {
        caller.inform({ status, reason: "", headers: regularHeaders(raw!), body: NO_BODY, trailers: [] });
      }
    });
    stream.on("response", (head: IncomingHttpHeaders, flags: number, raw?: string[]) => {
      const message = receive(stream, flags, raw!);
      resolve({ ...message, headers: endToEnd(message.headers), status: Number(head[":status"]), reason: "" });
    });
    // The wait for the response is bounded only once the request has ended, as a streaming call may never end it.
    sendBody(stream, this.link.socket, request).then(() => within(RESPONSE_MS, promise)).catch((error) => {
      reject(error);
      if (stream.writable || !stream.readableFlowing) cancel();
    });
    return await promise;
  }
}
