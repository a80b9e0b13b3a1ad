/** The one view of a request, for live traffic and `check` alike. Rules read it; the judge and the record get `shown`. */
import { Buffer, isUtf8 } from "node:buffer";
import { type Header, headerList } from "../http/message.ts";
import { redactedHeaders } from "../secrets/redact.ts";
import { BodyView } from "./body.ts";
import { readUrl, spellUrl, type Url } from "./url.ts";

/** What a view fetches only when it is needed, since fetching holds the request up. */
export interface RequestSource {
  read(): Promise<BodyView>;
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
  #body?: Promise<BodyView>;
  #shown?: ShownHead;

  constructor(readonly method: string, readonly url: Url, readonly headers: Header[], readonly source: RequestSource) {
    this.websocket = isWebSocket(method, headers);
  }

  /** Throws `UnreadableBody`. */
  body(): Promise<BodyView> {
    return this.#body ??= this.source.read();
  }

  get shown(): ShownHead {
    return this.#shown ??= {
      method: this.method,
      url: spellUrl(this.url),
      headers: redactedHeaders(this.headers.map(asText)),
    };
  }
}

/** A header's bytes are read as Latin-1, but those beyond ASCII are nearly always UTF-8. */
function asText(header: Header): Header {
  if (!/[\x80-\xff]/.test(header[1])) return header;
  const bytes = Buffer.from(header[1], "latin1");
  return isUtf8(bytes) ? [header[0], bytes.toString()] : header;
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
    read: () => Promise.resolve(new BodyView(Buffer.from(body), all)),
  });
}
