/**
 * Finds the JSON in a response's body, or in an origin's WebSocket frames, and passes it on piece by piece. The parsers
 * of libraries hold each event whole, and the one with OpenAI's count repeats all of the output, images included.
 */
import { Buffer } from "node:buffer";
import type { TextReader } from "./skimmer.ts";

const DATA = "data:";

/** JSON, server-sent events or AWS's events. The first character tells which, as gateways mislabel them. */
export class BodyReader implements TextReader {
  #reader?: TextReader;

  constructor(readonly json: TextReader) {}

  get isPlainJson(): boolean {
    return this.#reader === this.json;
  }

  push(text: string): void {
    if (!this.#reader) {
      // A byte order mark may come first.
      text = text.replace(/^[\s\xef\xbb\xbf]+/, "");
      if (text[0] === "\0") this.#reader = new AwsEventReader(this.json);
      else if (text) this.#reader = /^[{[]/.test(text) ? this.json : new EventReader(this.json);
    }
    this.#reader?.push(text);
  }

  end(): void {
    this.#reader?.end();
  }
}

class EventReader implements TextReader {
  /** The line's first characters, which name its field. */
  #start = "";

  constructor(readonly data: TextReader) {}

  push(text: string): void {
    for (let at = 0; at < text.length;) {
      const newline = text.indexOf("\n", at);
      const stop = newline < 0 ? text.length : newline;
      const rest = Math.min(stop, at + DATA.length - this.#start.length);
      this.#start += text.slice(at, rest);
      if (this.#start === DATA) this.data.push(text.slice(rest, stop));
      if (newline < 0) return;
      if (this.#start === "" || this.#start === "\r") this.data.end();
      this.#start = "";
      at = newline + 1;
    }
  }

  end(): void {
    this.data.end();
  }
}

/** An event's length, that of its headers, and a checksum. Another checksum ends the event. */
const [PRELUDE_BYTES, CHECKSUM_BYTES] = [12, 4];
const MAX_EVENT_BYTES = 16 * 1024 * 1024;

/** Holds each event whole, since InvokeModel wraps its JSON in base64. */
class AwsEventReader implements TextReader {
  #held = "";
  /** How much must be held before reading can go on. */
  #needed = PRELUDE_BYTES;

  constructor(readonly payloads: TextReader) {}

  push(text: string): void {
    if (this.#needed > MAX_EVENT_BYTES) return;
    for (this.#held += text; this.#held.length >= this.#needed;) {
      const prelude = Buffer.from(this.#held.slice(0, PRELUDE_BYTES), "latin1");
      const length = this.#needed = Math.max(prelude.readUInt32BE(0), PRELUDE_BYTES);
      if (this.#held.length < length) return;
      const payload = this.#held.slice(PRELUDE_BYTES + prelude.readUInt32BE(4), length - CHECKSUM_BYTES);
      const wrapped = /"bytes":\s?"([^"]*)"/.exec(payload)?.[1];
      this.payloads.push(wrapped ? Buffer.from(wrapped, "base64").toString("latin1") : payload);
      this.payloads.end();
      [this.#held, this.#needed] = [this.#held.slice(length), PRELUDE_BYTES];
    }
  }

  end(): void {}
}

const FIN = 0x80;
const CONTROL = 0x08;

/** An origin's frames have no mask, and no compression either, since the handshake is sent without extensions. */
export class FrameReader implements TextReader {
  #header = "";
  /** How much of the frame's payload is still to come, once its header is whole. */
  #left?: number;

  constructor(readonly messages: TextReader) {}

  push(text: string): void {
    for (let at = 0; at < text.length;) {
      this.#left ??= payloadLength(this.#header += text[at++]);
      if (this.#left === undefined) continue;
      const flags = this.#header.charCodeAt(0) & (FIN | CONTROL);
      const piece = text.slice(at, at + this.#left);
      at += piece.length;
      if (!(flags & CONTROL)) this.messages.push(piece);
      if ((this.#left -= piece.length) > 0) return;
      if (flags === FIN) this.messages.end();
      this.#header = "";
      this.#left = undefined;
    }
  }

  end(): void {
    this.messages.end();
  }
}

/** Nothing until the header is whole. */
function payloadLength(header: string): number | undefined {
  const short = header.charCodeAt(1) & 0x7f;
  const size = short === 126 ? 4 : short === 127 ? 10 : 2;
  if (header.length < size) return undefined;
  if (size === 2) return short;
  const bytes = Buffer.from(header, "latin1");
  return size === 4 ? bytes.readUInt16BE(2) : Number(bytes.readBigUInt64BE(2));
}
