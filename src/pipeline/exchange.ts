/** What the pipeline needs of a request, whichever protocol brought it. */
import type { Duplex } from "node:stream";
import type { HttpRequest, HttpResponse } from "../http/message.ts";
import type { Scheme } from "../request/url.ts";
import type { Caller } from "../upstream/connection.ts";
import type { Sender } from "./identify.ts";

export interface Exchange extends Caller {
  readonly request: HttpRequest;
  readonly tunnel?: Tunnel;
  /** Set once the request has been sent, and called after a reload, or a change to its job. A Set of all such requests kept dead ones alive. */
  review?: () => void;
  /** Tells an agent that waits with `Expect: 100-continue` to send its body. */
  invite(): void;
  /** Settles when the response has been handed over. If its body fails, the agent sees it break off. */
  respond(response: HttpResponse): Promise<void> | void;
  /** Sends a response that has a channel, and hands over the agent's end. Only HTTP/1 can ask for one. */
  switchProtocols?(response: HttpResponse): Duplex;
  /** Cuts the agent off, which stops the origin's side too. */
  abort(): void;
}

/** Its sender is as it was at CONNECT, and serves only to name the agent once its token is revoked. */
export interface Tunnel extends Sender {
  scheme: Scheme;
  /** The target of CONNECT. */
  authority: string;
  /** The name in the TLS handshake. */
  servername?: string;
}
