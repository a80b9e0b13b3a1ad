/** Reads bytes as units: a byte as it stands, or the one that a percent or JSON escape spells. */

export const END = -1;
/** A longer run of line ends is no line wrap. */
export const MAX_WRAP = 4;

const PERCENT = 37, BACKSLASH = 92, LETTER_U = 117;
/** The letter that follows the backslash, for each character that JSON spells so. */
export const JSON_LETTERS: Record<string, string> = { '"': '"', "\\": "\\", "/": "/", "\n": "n", "\r": "r", "\t": "t" };
const JSON_ESCAPES = table(Object.values(JSON_LETTERS).join(""), (at) => Object.keys(JSON_LETTERS)[at].charCodeAt(0));
export const HEX_DIGITS = table("0123456789abcdefABCDEF", (at) => at < 16 ? at : at - 6);
export const BASE64_DIGITS = table(
  "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_",
  (at) => at < 64 ? at : at - 2,
);

/** A value for each of the characters, and -1 for every other byte. */
function table(characters: string, value: (at: number) => number): Int16Array {
  const values = new Int16Array(256).fill(-1);
  for (let at = 0; at < characters.length; at++) values[characters.charCodeAt(at)] = value(at);
  return values;
}

export const beginsEscape = (byte: number): boolean => byte === PERCENT || byte === BACKSLASH;
export const isLineEnd = (unit: number): boolean => unit === 10 || unit === 13;

const AFTER_BACKSLASH = JSON_ESCAPES.map((unit, byte) =>
  unit >= 0 ? 2 << 8 | unit : byte === LETTER_U ? -1 : 1 << 8 | BACKSLASH
);

/** The unit here, with its width in bytes above it, or less than 0 for the rare ones. Three bytes must be left. */
export function commonUnitAt(bytes: Uint8Array, at: number): number {
  const byte = bytes[at];
  if (byte === PERCENT) return 3 << 8 | HEX_DIGITS[bytes[at + 1]] << 4 | HEX_DIGITS[bytes[at + 2]];
  if (byte !== BACKSLASH) return 1 << 8 | byte;
  return AFTER_BACKSLASH[bytes[at + 1]];
}

export class Units {
  /** Unless the bytes are `whole`, half an escape at their end waits for its other half. */
  constructor(public bytes: Uint8Array, public at: number, public whole: boolean) {}

  next(): number {
    const { bytes, at } = this;
    if (at >= bytes.length) return END;
    const byte = bytes[at];
    const unit = byte === PERCENT && at + 2 >= bytes.length || byte === BACKSLASH && at + 1 === bytes.length
      ? -1
      : commonUnitAt(bytes, at);
    if (unit < 0) return byte === PERCENT ? this.#numbered(1, 3) : this.#numbered(2, 6);
    this.at += unit >> 8;
    return unit & 255;
  }

  /** Where the digit that ends at `end` begins. */
  startOfLast(end: number): number {
    const { bytes } = this;
    if (bytes[end - 6] === BACKSLASH && bytes[end - 5] === LETTER_U) return end - 6;
    return end - (bytes[end - 3] === PERCENT ? 3 : bytes[end - 2] === BACKSLASH ? 2 : 1);
  }

  /** About `count` units that end at `end`, from no more than `limit` bytes. */
  before(end: number, count: number, limit: number): number[] {
    const { bytes, at } = this;
    const first = Math.max(0, end - limit);
    for (this.at = end; this.at > first && count >= -6; count--) {
      const byte = bytes[--this.at];
      count += byte === PERCENT ? 2 : byte === BACKSLASH ? 5 : 0;
    }
    const units: number[] = [];
    for (let unit; this.at < end && (unit = this.next()) !== END;) units.push(unit);
    this.at = at;
    return units;
  }

  #numbered(from: number, width: number): number {
    const { bytes, at } = this;
    let unit = 0;
    for (let i = at + from; i < at + width; i++) {
      if (i >= bytes.length && !this.whole) return END;
      if (i >= bytes.length || HEX_DIGITS[bytes[i]] < 0) return bytes[this.at++];
      unit = unit * 16 + HEX_DIGITS[bytes[i]];
    }
    this.at += width;
    return Math.min(unit, 255);
  }
}

export function unescaped(bytes: Uint8Array): string {
  const units = new Units(bytes, 0, true);
  let text = "";
  for (let unit; (unit = units.next()) !== END;) text += String.fromCharCode(unit);
  return text;
}
