import { Buffer } from "node:buffer";
import { type FieldFormat, isTooLong, type Picker } from "./format.ts";

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = Buffer.from('"\\,:{}[]');

export class JsonFields implements FieldFormat {
  /** Of braces and brackets. It is -1 once the body has turned out to be no object. */
  #depth = 0;
  #inString = false;
  #escaped = false;
  #beforeColon = true;
  /** The last key, if it is wanted. */
  #name?: string;
  /** A key or a wanted value, as it is spelled. */
  #kept?: string;

  constructor(readonly picker: Picker) {}

  get inField(): boolean {
    return this.#kept !== undefined && !this.#beforeColon;
  }

  push(text: string): void {
    for (let at = 0; at < text.length && this.#depth >= 0; at++) {
      if (this.#inString && this.#kept === undefined && !this.#escaped) at = endOfPlainText(text, at);
      const byte = text.charCodeAt(at);
      // Without its NULs, UTF-16 reads as ASCII does.
      if (!byte) continue;
      if (this.#inString) this.#readString(byte);
      else this.#readStructure(byte);
    }
  }

  end(): void {
    if (this.#inString) this.#endString();
  }

  #readStructure(byte: number): void {
    if (this.#name && this.#depth === 1 && !this.#beforeColon && byte > 0x20 && byte !== QUOTE) {
      if (this.picker.anyValue) this.picker.take([this.#name, undefined]);
      this.#name = undefined;
    }
    if (this.#depth === 0) this.#depth = byte === OPEN_BRACE ? 1 : byte > 0x20 && byte < 0x80 ? -1 : 0;
    else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) this.#depth++;
    else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) this.#depth = this.#depth - 1 || -1;
    else if (byte === QUOTE) {
      this.#inString = true;
      if (this.#depth === 1 && (this.#beforeColon || this.#name)) this.#kept = "";
    } else if (this.#depth === 1 && (byte === COMMA || byte === COLON)) this.#beforeColon = byte === COMMA;
  }

  #readString(byte: number): void {
    if (byte === QUOTE && !this.#escaped) {
      this.#inString = false;
      return this.#endString();
    }
    this.#escaped = byte === BACKSLASH && !this.#escaped;
    if (this.#kept !== undefined && isTooLong(this.#kept += String.fromCharCode(byte))) this.#endString();
  }

  #endString(): void {
    if (this.#kept === undefined) return;
    const text = isTooLong(this.#kept) ? undefined : jsonDecoded(this.#kept);
    this.#kept = undefined;
    if (!this.#beforeColon) this.picker.take([this.#name!, text]);
    this.#name = this.#beforeColon && text && this.picker.wants(text) ? text : undefined;
  }
}

/** The offset of the quote that ends a string, or of a backslash that ends the text. Nearly all of a prompt passes here. */
function endOfPlainText(text: string, start: number): number {
  let quote = start - 1;
  do quote = text.indexOf('"', quote + 1); while (quote >= 0 && escapeBefore(text, start, quote) >= 0);
  if (quote >= 0) return quote;
  const escape = escapeBefore(text, start, text.length);
  return escape >= 0 ? escape : text.length;
}

/** The offset of the backslash that escapes what stands at `end`, or -1. */
function escapeBefore(text: string, start: number, end: number): number {
  let [count, last] = [0, -1];
  for (let at = end - 1, code; at >= start && ((code = text.charCodeAt(at)) === BACKSLASH || code === 0); at--) {
    if (code === BACKSLASH && count++ === 0) last = at;
  }
  return count % 2 === 1 ? last : -1;
}

function jsonDecoded(spelled: string): string {
  const text = /[\x80-\xff]/.test(spelled) ? Buffer.from(spelled, "latin1").toString() : spelled;
  if (!text.includes("\\")) return text;
  return text.replace(
    /\\(?:u([\da-f]{4})|([/"\\]))/gi,
    (_, code, plain) => plain ?? String.fromCharCode(parseInt(code, 16)),
  );
}
