import { Buffer } from "node:buffer";

const NOT_ASCII = /[\x80-\uffff]/;
const WIDE = /[\u0100-\uffff]/g;
const utf8 = new TextEncoder();

/**
 * Writes one byte a character, with 0xff for any that has none.
 * The runtime does that in a slow loop. ASCII is the same in UTF-8, and the way through base64 is native too.
 */
export function writeLatin1(text: string, into: Buffer): void {
  if (NOT_ASCII.test(text)) into.setFromBase64(btoa(text.replace(WIDE, "\xff")));
  else utf8.encodeInto(text, into);
}

export function latin1Bytes(text: string): Buffer {
  const bytes = Buffer.allocUnsafe(text.length);
  writeLatin1(text, bytes);
  return bytes;
}
