/** What the pool needs of a connection to an origin, in either version of HTTP. */
import type { Hangup } from "../http/hangup.ts";
import type { HttpRequest, HttpResponse } from "../http/message.ts";
import type { Link } from "./dial.ts";

/** Models think for minutes before they send a header. */
export const RESPONSE_MS = 15 * 60_000;
export const IDLE_MS = 30_000;

/** Whoever waits for the response. */
export interface Caller {
  readonly hangup: Hangup;
  /** The agent speaks HTTP/2, so it may need what only that can carry. */
  readonly http2?: boolean;
  /** Passes on an interim response, such as 103. */
  inform(response: HttpResponse): void;
}

export interface OriginConnection {
  readonly link: Link;
  readonly reusable: boolean;
  send(request: HttpRequest, caller: Caller): Promise<HttpResponse>;
  close(): void;
}

export interface Keeper {
  /** The connection can take another request. */
  keep(connection: OriginConnection): void;
  forget(connection: OriginConnection): void;
}
