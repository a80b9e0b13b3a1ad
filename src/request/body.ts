/** A body as text that a rule, a judge and a person can read. The origin always gets the original bytes. */
import type { Buffer } from "node:buffer";
import { decoded, EncodingError } from "../http/encoding.ts";
import { type Header, headerValue } from "../http/message.ts";
import { withoutEscapes } from "./escapes.ts";
import { multipartText, textOf, UnknownCharset } from "./text.ts";

export const MAX_BODY_BYTES = 8 * 1024 * 1024;
/** How much of a body goes into its record where the judge did not see it. */
export const OPENING_BYTES = 16 * 1024;

/** The body cannot be read, so nothing that depends on it can be allowed. */
export class UnreadableBody extends Error {
  /** `passing` says that the cause is load, so that the same request may fare better soon. */
  constructor(message: string, readonly passing: boolean = false) {
    super(message);
  }
}

export class BodyView {
  #text?: string;
  #shown?: string;

  /** `content` is the bytes as they were sent, or text that has been decoded already, as a record's is. */
  constructor(readonly content: Buffer | string, readonly headers: Header[], readonly whole: boolean = true) {}

  /** With its encodings and charset undone. Throws `UnreadableBody`. */
  get text(): string {
    return this.#text ??= typeof this.content === "string" ? this.content : this.#decode(this.content);
  }

  /** As the judge reads it. */
  get shown(): string {
    return this.#shown ??= typeof this.content === "string" ? this.content : withoutEscapes(this.text, this.#type);
  }

  get #type(): string {
    return headerValue(this.headers, "content-type") ?? "";
  }

  #decode(content: Buffer): string {
    if (content.length === 0) return "";
    try {
      const bytes = decoded(content, this.headers, MAX_BODY_BYTES, this.whole);
      const boundary = /^multipart\/.*boundary="?([^";]{1,200})/i.exec(this.#type)?.[1].trim();
      return boundary ? multipartText(bytes, boundary) : textOf(bytes, this.#type);
    } catch (error) {
      throw error instanceof EncodingError || error instanceof UnknownCharset
        ? new UnreadableBody(error.message)
        : error;
    }
  }
}

/** What a record keeps of a body. */
export interface KeptBody {
  body?: string;
  body_partial?: boolean;
}

/** All that the judge saw, and otherwise the opening. */
export function keptBody(view: BodyView, judged: boolean): KeptBody {
  if (view.content.length === 0) return { body_partial: !view.whole || undefined };
  try {
    const { content, headers } = view;
    const long = !judged && typeof content !== "string" && content.length > OPENING_BYTES;
    const { shown, whole } = long ? new BodyView(content.subarray(0, OPENING_BYTES), headers, false) : view;
    const body = judged ? shown : shown.slice(0, OPENING_BYTES).toWellFormed();
    return { body, body_partial: !whole || body.length < shown.length };
  } catch (error) {
    if (!(error instanceof UnreadableBody)) throw error;
    return { body: `[not shown: ${error.message}]`, body_partial: true };
  }
}
