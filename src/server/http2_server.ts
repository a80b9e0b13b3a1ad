/** Serves the HTTP/2 streams in one tunnel. Only a client that offers nothing else gets it, as gRPC's do. */
import {
  type IncomingHttpHeaders,
  performServerHandshake,
  type ServerHttp2Session,
  type ServerHttp2Stream,
} from "node:http2";
import type { Duplex } from "node:stream";
import { BodyStream } from "../http/body_stream.ts";
import { Hangup } from "../http/hangup.ts";
import {
  CANCEL,
  INTERNAL_ERROR,
  outgoing,
  receive,
  REFUSED_STREAM,
  sendBody,
  SESSION_OPTIONS,
  streamOptions,
  withDeferredEnd,
} from "../http/http2.ts";
import { paceFrames, PREFACE_BYTES } from "../http/http2_pacing.ts";
import {
  carriesBody,
  type Header,
  headerList,
  type HttpRequest,
  type HttpResponse,
  isNamed,
  NO_BODY,
  withoutHeaders,
} from "../http/message.ts";
import type { Exchange, Tunnel } from "../pipeline/exchange.ts";
import { handle } from "../pipeline/handle.ts";
import type { Services } from "../pipeline/services.ts";
import { overShare, PLACES } from "./places.ts";
import { IDLE_MS, type ProtocolServer } from "./protocol.ts";

const MAX_STREAMS = 256;
/** What one upload may send ahead, and so hold of our memory. */
const WINDOW_BYTES = 256 * 1024;

export class Http2Server implements ProtocolServer {
  #session: ServerHttp2Session;
  #handling = new Map<Exchange, Promise<unknown>>();

  constructor(readonly socket: Duplex, readonly services: Services, readonly tunnel?: Tunnel) {
    const settings = {
      ...SESSION_OPTIONS.settings,
      maxConcurrentStreams: MAX_STREAMS,
      initialWindowSize: WINDOW_BYTES,
    };
    this.#session = withDeferredEnd(performServerHandshake(socket, { ...SESSION_OPTIONS, settings }));
    paceFrames(this.#session, socket, tunnel!.policy.agent, PREFACE_BYTES);
    this.#session.on("stream", this.#accept).setTimeout(IDLE_MS, () => this.drain());
    // The runtime waits for each stream's writes to finish, which they never do once the client has gone.
    socket.once("end", this.#abandon).once("close", this.#abandon);
  }

  async serve(): Promise<void> {
    await new Promise((closed) => this.#session.once("close", closed));
    await Promise.all(this.#handling.values());
  }

  get exchanges(): Exchange[] {
    return [...this.#handling.keys()];
  }

  drain(): void {
    this.#session.close();
  }

  #abandon = (): void => {
    for (const exchange of this.exchanges) exchange.hangup.fire();
    this.#session.destroy();
  };

  #accept = (stream: ServerHttp2Stream, head: IncomingHttpHeaders, flags: number, raw?: string[]): void => {
    stream.on("error", () => {});
    // Held until the request has ended, since a stream that is reset no longer counts against MAX_STREAMS.
    const { agent } = this.tunnel!.policy;
    const leave = PLACES.take(agent);
    if (!leave) {
      this.services.warn(overShare(agent));
      return stream.close(REFUSED_STREAM);
    }
    const message = receive(stream, flags, raw!);
    const request = {
      ...message,
      method: head[":method"]!,
      target: head[":path"] ?? "",
      headers: asHttp1(message.headers, head[":authority"]),
    };
    const exchange = new Http2Exchange(stream, this.socket, request, this.tunnel);
    const handled = handle(exchange, this.services).catch((error) => {
      exchange.abort();
      this.services.warn(`A stream was dropped after an internal error: ${Deno.inspect(error)}`);
    }).then(() => {
      if (request.body instanceof BodyStream) request.body.discard();
      this.#handling.delete(exchange);
      leave();
    });
    this.#handling.set(exchange, handled);
  };
}

/** With `:authority` as Host, and the cookies in one field, which is the only form that HTTP/1 has for them. */
function asHttp1(headers: Header[], authority?: string): Header[] {
  const cookies = headers.filter((header) => isNamed(header, "cookie")).map(([, value]) => value);
  const joined: Header[] = cookies.length > 1
    ? [...withoutHeaders(headers, "cookie"), ["cookie", cookies.join("; ")]]
    : headers;
  if (authority === undefined) return joined;
  return [["host", authority], ...joined.filter((header) => !isNamed(header, "host") || header[1] !== authority)];
}

class Http2Exchange implements Exchange {
  readonly hangup = new Hangup();
  readonly http2 = true;
  #awaitsInvitation: boolean;

  constructor(
    readonly stream: ServerHttp2Stream,
    readonly socket: Duplex,
    readonly request: HttpRequest,
    readonly tunnel?: Tunnel,
  ) {
    this.#awaitsInvitation = headerList(request.headers, "expect").includes("100-continue");
    stream.on("close", () => this.hangup.fire());
  }

  invite(): void {
    if (this.#awaitsInvitation) this.inform({ status: 100, headers: [] });
    this.#awaitsInvitation = false;
  }

  inform({ status, headers }: Pick<HttpResponse, "status" | "headers">): void {
    if (!this.stream.closed && !this.stream.headersSent) {
      this.stream.additionalHeaders({ ...outgoing(headers), ":status": status });
    }
  }

  async respond(response: HttpResponse): Promise<void> {
    const message = carriesBody(this.request.method, response.status) ? response : { ...response, body: NO_BODY };
    try {
      const options = { ...streamOptions(message), sendDate: false };
      this.stream.respond({ ...outgoing(message.headers), ":status": response.status }, options);
      await sendBody(this.stream, this.socket, message);
    } catch (error) {
      this.stream.close(INTERNAL_ERROR);
      throw error;
    }
  }

  abort(): void {
    this.stream.close(CANCEL);
    this.hangup.fire();
  }
}
