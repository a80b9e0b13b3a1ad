/** A body as a rule reads it, and as text for a judge and a person. The origin always gets the original bytes. */
import { Buffer } from "node:buffer";
import { memosOf, redacted } from "../credentials/redact.ts";
import type { Scanner } from "../credentials/scanner.ts";
import { decoded, EncodingError, ExpandsTooFar } from "../http/encoding.ts";
import { type Header, headerValue } from "../http/message.ts";
import { TooMuchJson } from "../json.ts";
import { withoutEscapes } from "./escapes.ts";
import { multipartText, textOf, UnknownCharset } from "./text.ts";

export const MAX_BODY_BYTES = 32 * 1024 * 1024;
/** How much of a body goes into its record where the judge did not see it. */
export const OPENING_BYTES = 16 * 1024;

/** The most of a last word that is dropped from a body that is cut. */
const CUT_WORD = 256;
/** A little more than a record keeps, so that a credential across the cut is seen whole. */
export const READ_BYTES = OPENING_BYTES + CUT_WORD;
const LAST_WORD = new RegExp(String.raw`(?<=([\w%+/=-]{0,${CUT_WORD}}))`, "y");

/** The body cannot be read, so nothing that depends on it can be allowed. */
export class UnreadableBody extends Error {
  /** The cause is load, so the same request may fare better soon. */
  readonly passing?: boolean;
  /** It cannot be held, but can be searched for credentials as it is sent. */
  readonly streams?: boolean;
  /** It could not be searched for credentials as it streams, either. */
  readonly unsearchable?: boolean;

  constructor(message: string, traits?: Pick<UnreadableBody, "passing" | "streams" | "unsearchable">) {
    super(message);
    Object.assign(this, traits);
  }
}

const tooLarge = new Map<number, UnreadableBody>();

/** One for each limit, since every long prompt meets this, and a new error takes a stack trace. */
export function tooLargeToHold(limit: number): UnreadableBody {
  return tooLarge.getOrInsertComputed(
    limit,
    () => new UnreadableBody(`its body is larger than ${limit / 1024 / 1024} MiB`, { streams: true }),
  );
}

export class BodyView {
  /** What makes two bodies the same, where that is not their bytes. */
  readonly identity?: string;
  #bytes?: Buffer;
  #source?: string;
  #text?: string;
  #shown?: string;
  #readings?: Map<unknown, unknown>;

  /** `content` is the bytes as they were sent, or text that has been decoded already, as a record's is. */
  constructor(readonly content: Buffer | string, readonly headers: Header[], readonly whole: boolean = true) {}

  /** With its encodings undone. Throws `UnreadableBody`. */
  get bytes(): Buffer {
    const { content, headers, whole } = this;
    if (typeof content === "string" || content.length === 0) return this.#bytes ??= Buffer.from(content);
    return this.#bytes ??= decoding(() => decoded(content, headers, MAX_BODY_BYTES, whole));
  }

  /** All of `bytes` as UTF-8, for rules. Unlike `text`, it leaves nothing out and adds nothing. */
  get source(): string {
    return this.#source ??= typeof this.content === "string" ? this.content : new TextDecoder().decode(this.bytes);
  }

  /** For a reader, with its encodings and charset undone. Throws `UnreadableBody`. */
  get text(): string {
    return this.#text ??= typeof this.content === "string" ? this.content : decoding(() => this.#decode(this.bytes));
  }

  /** As the judge reads it: without escapes and without credentials. */
  shown(scanner: Scanner): string {
    return this.#shown ??= redacted(
      typeof this.content === "string" ? this.content : withoutEscapes(this.text, this.type),
      scanner,
    );
  }

  /** Calls `read` only once. A `WeakMap` of views would keep what was parsed until the whole heap is collected. */
  reading<T>(read: (body: BodyView) => T): T {
    return (this.#readings ??= new Map()).getOrInsertComputed(read, () => read(this));
  }

  get type(): string {
    return headerValue(this.headers, "content-type") ?? "";
  }

  #decode(bytes: Buffer): string {
    if (bytes.length === 0) return "";
    const boundary = /^multipart\/.*boundary="?([^";]{1,200})/i.exec(this.type)?.[1].trim();
    return boundary ? multipartText(bytes, boundary) : textOf(bytes, this.type);
  }
}

export function decoding<T>(decode: () => T): T {
  try {
    return decode();
  } catch (error) {
    throw asUnreadable(error) ?? error;
  }
}

/** The failure to undo an encoding or a charset, or to stay within a limit, if it is one. */
export function asUnreadable(error: unknown): UnreadableBody | undefined {
  if (error instanceof ExpandsTooFar) return new UnreadableBody(error.message, { streams: true });
  if (error instanceof EncodingError) return new UnreadableBody(error.message, { unsearchable: true });
  if (error instanceof UnknownCharset || error instanceof TooMuchJson) return new UnreadableBody(error.message);
}

/** What a record keeps of a body. */
export interface KeptBody {
  body?: string;
  body_partial?: boolean;
}

/** All that the judge saw, and otherwise the opening. */
export function keptBody(view: BodyView, judged: boolean, scanner: Scanner): KeptBody {
  if (view.content.length === 0) return { body_partial: !view.whole || undefined };
  try {
    if (judged) return { body: view.shown(scanner), body_partial: !view.whole };
    const { content, headers, type, whole } = view;
    if (typeof content === "string" || (whole && content.length <= READ_BYTES)) return keptOpening(view, scanner);
    // Each prompt of a conversation opens with the same bytes.
    const key = `${type}\n${headerValue(headers, "content-encoding")}\n${content.toString("latin1", 0, READ_BYTES)}`;
    return { body: memosOf(scanner).openings.of(key, () => keptOpening(view, scanner).body!), body_partial: true };
  } catch (error) {
    if (!(error instanceof UnreadableBody)) throw error;
    return { body: `[not shown: ${error.message}]`, body_partial: true };
  }
}

function keptOpening(view: BodyView, scanner: Scanner): KeptBody {
  const source = opening(view);
  const shown = source.shown(scanner);
  if (source.whole && shown.length <= OPENING_BYTES) return { body: shown, body_partial: false };
  // A credential that the cut leaves incomplete would not be recognised.
  const end = Math.min(OPENING_BYTES, source.whole ? Infinity : shown.length - lastWordOf(shown).length);
  return { body: shown.slice(0, end).toWellFormed(), body_partial: true };
}

/** Read backwards from the end, since a search for the word would try each start. */
function lastWordOf(text: string): string {
  LAST_WORD.lastIndex = text.length;
  return LAST_WORD.exec(text)![1];
}

function opening(view: BodyView): BodyView {
  const { content, headers } = view;
  if (content.length > READ_BYTES) {
    const cut = typeof content === "string" ? content.slice(0, READ_BYTES) : content.subarray(0, READ_BYTES);
    return opening(new BodyView(cut, headers, false));
  }
  return view.text.length > READ_BYTES ? new BodyView(view.text.slice(0, READ_BYTES), headers, false) : view;
}
