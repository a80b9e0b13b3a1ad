/** Blanks findings without changing a length, or breaking the JSON or the encoding around them. */
import { Buffer } from "node:buffer";
import { isLineEnd, Units } from "./escapes.ts";
import type { Finding } from "./scanner.ts";

const [QUOTE, STAR, BACKSLASH, ZERO, LETTER_A] = Buffer.from('"*\\0A');
const BETWEEN_STRINGS = new Set(Buffer.from(" \t\r\n,:+()[]{}"));

export function masked(bytes: Buffer, findings: Finding[]): Buffer {
  const copy = Buffer.from(bytes);
  for (const { start, end, encoding } of findings) blank(copy, start, end, encoding);
  return copy;
}

export function blank(bytes: Uint8Array, start: number, end: number, encoding: Finding["encoding"]): void {
  if (encoding === "plain" || encoding === "percent") blankText(bytes, start, end);
  else blankDigits(bytes, start, end, encoding === "hex" ? ZERO : LETTER_A);
}

/** A key that is written as several strings keeps the punctuation between them. */
function blankText(bytes: Uint8Array, at: number, end: number): void {
  while (at < end) {
    if (bytes[at] === QUOTE) {
      let next = at + 1;
      while (next < end && BETWEEN_STRINGS.has(bytes[next])) next++;
      if (next < end && bytes[next] === QUOTE) {
        at = next + 1;
        continue;
      }
    }
    if (bytes[at] === BACKSLASH && at + 1 < end) bytes[at++] = STAR;
    bytes[at++] = STAR;
  }
}

/** Line ends stay, and an escaped digit stays one digit. */
function blankDigits(bytes: Uint8Array, at: number, end: number, digit: number): void {
  for (const units = new Units(bytes, at, true); at < end; at = units.at) {
    const unit = units.next();
    if (isLineEnd(unit) || units.at - at === 2) continue;
    if (units.at - at === 1) bytes[at] = digit;
    else {
      bytes[units.at - 2] = ZERO + (digit >> 4);
      bytes[units.at - 1] = ZERO + (digit & 15);
    }
  }
}
