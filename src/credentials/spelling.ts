/** How the start of a credential looks in each encoding, and how to read on from there. */
import { Buffer } from "node:buffer";
import { BASE64_DIGITS, END, HEX_DIGITS, isLineEnd, MAX_WRAP, unescaped, Units } from "./escapes.ts";

export interface Spelling {
  encoding: "plain" | "base64" | "hex";
  /** The first three units that depend on the credential alone. */
  anchor: string;
  /** In base64, the first bits of a credential can share a digit with what comes before it. The anchor omits them. */
  sharedBits: number;
  shared: number;
}

/** How far back, in bytes, the text before a credential is read. */
export const CONTEXT_BYTES = 160;

export function spellingsOf(prefix: string): Spelling[] {
  const bytes = Buffer.from(`\0\0${prefix.slice(0, 3)}`, "latin1");
  const spelled = (encoding: Spelling["encoding"], texts: string[], from = 0, sharedBits = 0): Spelling[] =>
    [...new Set(texts.map((text) => text.slice(from, from + 3)))]
      .map((anchor) => ({ encoding, anchor, sharedBits, shared: bytes[2] >> (8 - sharedBits) }));
  const base64 = (from: number): string[] => [bytes.toString("base64", from), bytes.toString("base64url", from)];
  const hex = bytes.toString("hex", 2);
  return [
    ...spelled("plain", [prefix.replace(/[\r\n]/g, "")]),
    ...spelled("hex", [hex, hex.toUpperCase()]),
    ...spelled("base64", base64(2)),
    ...spelled("base64", base64(1), 2, 4),
    ...spelled("base64", base64(0), 3, 2),
  ];
}

/** Decodes from an anchor onwards, a byte at a time. */
export class Reader extends Units {
  /** Whether it stopped only because the bytes ran out. */
  exhausted = false;
  /** Where the first unit with a bit of the next byte begins. */
  ahead: number;
  readonly start: number;
  #bits: number;
  #count: number;

  constructor(bytes: Uint8Array, at: number, whole: boolean, readonly spelling: Spelling) {
    super(bytes, at, whole);
    this.start = this.ahead = at;
    this.#bits = spelling.shared;
    this.#count = spelling.sharedBits;
  }

  /** The next decoded byte, or `END` where the encoding or the bytes end. */
  read(): number {
    const { encoding } = this.spelling;
    if (encoding === "plain") {
      const unit = this.#unit();
      this.ahead = this.at;
      return unit;
    }
    const digits = encoding === "hex" ? HEX_DIGITS : BASE64_DIGITS;
    const width = encoding === "hex" ? 4 : 6;
    let last = this.at;
    for (let wrap = 0; this.#count < 8;) {
      last = this.at;
      const unit = this.#unit();
      if (isLineEnd(unit) && ++wrap <= MAX_WRAP) continue;
      if (unit === END || digits[unit] < 0) return END;
      this.#bits = this.#bits << width | digits[unit];
      this.#count += width;
    }
    this.#count -= 8;
    this.ahead = this.#count > 0 ? last : this.at;
    return this.#bits >> this.#count & 255;
  }

  /** Reads for as long as the bytes agree with the text, and says how far they did. */
  follow(text: string, from: number, to: number): number {
    while (from < to && this.read() === text.charCodeAt(from)) from++;
    return from;
  }

  /** The decoded text just before the anchor. */
  before(): string {
    const text = unescaped(this.bytes.subarray(Math.max(0, this.start - CONTEXT_BYTES), this.start));
    const { encoding, sharedBits } = this.spelling;
    if (encoding === "plain") return text;
    const digits = text.replace(/[\r\n]/g, "").split(encoding === "hex" ? /[^a-f\d]/i : /[^\w+/-]/).at(-1)!;
    const odd = encoding === "hex" ? digits.length % 2 : (digits.length + sharedBits / 2) % 4;
    return Buffer.from(digits.slice(odd), encoding).toString("latin1");
  }

  #unit(): number {
    const unit = this.next();
    if (unit === END) this.exhausted = true;
    return unit;
  }
}
