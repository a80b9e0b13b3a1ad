/** The one view of a request, for live traffic and `check` alike. Rules read it; the judge and the record get `shown`. */
import { Buffer } from "node:buffer";
import { type Header, headerList } from "../http/message.ts";
import { redactedHeaders } from "../secrets/redact.ts";
import { type BodyText, readBody } from "./body.ts";
import { readUrl, spellUrl, type Url } from "./url.ts";

/** What a view fetches only when it is needed, since fetching holds the request up. */
export interface RequestSource {
  read(): Promise<BodyText>;
  /** Aborts when nobody waits for the decision any more. */
  readonly signal?: AbortSignal;
}

/** The head without its credentials. */
export interface ShownHead {
  method: string;
  url: string;
  headers: Header[];
}

export class RequestView {
  readonly websocket: boolean;
  #body?: Promise<BodyText>;
  #shown?: ShownHead;

  constructor(readonly method: string, readonly url: Url, readonly headers: Header[], readonly source: RequestSource) {
    this.websocket = isWebSocket(method, headers);
  }

  /** Throws `UnreadableBody`. */
  body(): Promise<BodyText> {
    return this.#body ??= this.source.read();
  }

  get shown(): ShownHead {
    return this.#shown ??= { method: this.method, url: spellUrl(this.url), headers: redactedHeaders(this.headers) };
  }
}

export function isWebSocket(method: string, headers: Header[]): boolean {
  return method === "GET" && headerList(headers, "upgrade").includes("websocket");
}

/** A request that a person wrote down, read as a client would send it. */
export function writtenRequest(
  method: string,
  url: string,
  headers: Header[] = [],
  body: string | Buffer = "",
): RequestView {
  const sent = url.replace(/#.*/s, "").replace(/[^!-~]+/g, (text) => encodeURIComponent(text.toWellFormed()));
  const socket = method.toUpperCase() === "WEBSOCKET" || /^wss?:/i.test(url);
  const all: Header[] = socket ? [...headers, ["Upgrade", "websocket"]] : headers;
  return new RequestView(socket ? "GET" : method.toUpperCase(), readUrl(sent), all, {
    read: () => readBody(Buffer.from(body), all),
  });
}
