/** The one view of a request, for live traffic and `check` alike. Rules read it; the judge and the record get `shown`. */
import { Buffer, isUtf8 } from "node:buffer";
import { type Finder, redacted, redactedHeaders } from "../credentials/redact.ts";
import { NO_VAULT, type Vault } from "../credentials/vault.ts";
import { type Header, headerList } from "../http/message.ts";
import { BodyView, MAX_BODY_BYTES, tooLargeToHold } from "./body.ts";
import { withoutPercentEscapes } from "./escapes.ts";
import { type JobFacts, NO_FACTS } from "./facts.ts";
import { isPush, PushView } from "./git/push.ts";
import { readPush, type Spooling } from "./git/read_push.ts";
import { bodyLeaks, distinct, headLeaks, type Leak } from "./leaks.ts";
import type { Notes } from "./notes.ts";
import { readUrl, type Url } from "./url.ts";

/** What the guards found in a request that has been redacted since, and so cannot be searched again. */
export interface Findings {
  leaks: Leak[];
  foreignCredential: boolean;
  notes?: Notes;
  hosted?: string[];
}

/** What a view fetches only when it is needed, since fetching holds the request up. */
export interface RequestSource extends Spooling {
  /** The whole body. Throws `UnreadableBody`, as it does for one of more than `limit` bytes. */
  read(limit: number): Promise<BodyView>;
  readonly findings?: Findings;
  /** Whose turns and memory the work on it takes. */
  readonly claim?: { readonly agent: string; take(bytes: number): boolean };
  /** Aborts when nobody waits for the decision any more. */
  readonly signal?: AbortSignal;
}

/** The head without its credentials. */
export interface ShownHead {
  method: string;
  url: string;
  headers: Header[];
}

const FINDS_NOTHING: Finder = { find: () => [] };

export class RequestView {
  readonly websocket: boolean;
  /** The credentials in the head, and in the body once that has been read. */
  readonly leaks: Leak[];
  readonly notes: Notes;
  job: JobFacts = NO_FACTS;
  /** What a call to a model API asks its provider to do, once a rule has looked. */
  hosted?: string[];
  /** The whole body, once it has been read and searched. */
  held?: BodyView;
  #shown?: ShownHead;

  constructor(
    readonly method: string,
    readonly url: Url,
    readonly headers: Header[],
    readonly source: RequestSource,
    readonly vault: Vault = NO_VAULT,
  ) {
    this.websocket = isWebSocket(method, headers);
    this.notes = { ...source.findings?.notes };
    this.leaks = source.findings?.leaks ?? headLeaks(url, headers, vault.scanner);
  }

  /** Throws `UnreadableBody`. */
  async body(limit: number = MAX_BODY_BYTES): Promise<BodyView> {
    if (this.held) return this.held;
    const body = await (isPush(this) ? readPush(this) : this.source.read(limit));
    if (!this.source.findings) {
      this.leaks.push(...distinct(body instanceof PushView ? body.leaks : bodyLeaks(body, this.vault.scanner)));
    }
    return this.held = body;
  }

  get shown(): ShownHead {
    if (this.#shown) return this.#shown;
    const { url } = this;
    // The head has been searched already, and nearly always holds nothing.
    const scanner = this.leaks.length > 0 ? this.vault.scanner : FINDS_NOTHING;
    const origin = this.leaks.some((leak) => leak.in === "host")
      ? `${url.scheme}://${redacted(url.spelledHost, scanner)}`
      : url.origin;
    const headers = redactedHeaders(this.headers.map(asText), scanner);
    return this.#shown = { method: this.method, url: origin + redactedTarget(url.path + url.query, scanner), headers };
  }
}

/** A field's name can be spelled with escapes. They stay as they were sent, unless they hide a credential. */
function redactedTarget(target: string, scanner: Finder): string {
  const shown = redacted(target, scanner);
  const plain = withoutPercentEscapes(shown);
  const again = plain === shown ? plain : redacted(plain, scanner);
  return again === plain ? shown : again;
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

/** A request that a person wrote down, with its body as it would be sent. */
export function writtenRequest(
  method: string,
  url: string,
  headers: Header[] = [],
  body: string | Buffer = "",
  vault?: Vault,
): RequestView {
  return spelledRequest(method, url, headers, sourceOf(new BodyView(Buffer.from(body), headers)), vault);
}

/** A body that is all there, under the limits that live traffic has. */
export function sourceOf(body: BodyView): RequestSource {
  return {
    read: (limit) => body.content.length > limit ? Promise.reject(tooLargeToHold(limit)) : Promise.resolve(body),
  };
}

/** Reads a method and a URL in text as a client would send them. */
export function spelledRequest(
  method: string,
  url: string,
  headers: Header[],
  source: RequestSource,
  vault?: Vault,
): RequestView {
  const sent = url.replace(/#.*/s, "").replace(/[^!-~]+/g, (text) => encodeURIComponent(text.toWellFormed()));
  const socket = method.toUpperCase() === "WEBSOCKET" || /^wss?:/i.test(url);
  const all: Header[] = socket ? [...headers, ["Upgrade", "websocket"]] : headers;
  return new RequestView(socket ? "GET" : method.toUpperCase(), readUrl(sent), all, source, vault);
}
