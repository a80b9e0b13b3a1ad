import { Buffer } from "node:buffer";
import { setImmediate } from "node:timers";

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

let last: { bytes: Buffer; text: string } | undefined;

/**
 * The runtime searches text many times as fast as bytes. Several readers search each piece of a body in turn, so they
 * share the last text. The bytes must not change.
 */
export function latin1Of(bytes: Buffer): string {
  if (last?.bytes === bytes) return last.text;
  if (!last) setImmediate(() => last = undefined);
  return (last = { bytes, text: bytes.toString("latin1") }).text;
}

/** Up to this size a text is cheap to collect. A larger body is searched in slices. */
export const SLICE_BYTES = 120 * 1024;

/** The bytes themselves, where they are no more than a slice. */
export function slicesOf(bytes: Buffer): Buffer[] {
  if (bytes.length <= SLICE_BYTES) return [bytes];
  const count = Math.ceil(bytes.length / SLICE_BYTES);
  return Array.from({ length: count }, (_, at) => bytes.subarray(at * SLICE_BYTES, (at + 1) * SLICE_BYTES));
}

export const hasNul = (bytes: Buffer): boolean => slicesOf(bytes).some((slice) => latin1Of(slice).includes("\0"));
