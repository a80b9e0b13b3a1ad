/** Bytes beside their text, since the runtime searches text many times as fast. */
import type { Buffer } from "node:buffer";
import { setImmediate } from "node:timers";

/** A longer text would be put outside the young heap. */
const SLICE_BYTES = 120 * 1024;
const MAX_SHARED_CHUNKS = 16;
const MAX_SHARED_SLICES = 4;

export interface Slice {
  bytes: Buffer;
  /** One character a byte. */
  text: string;
}

export const sliceOf = (bytes: Buffer): Slice => ({ bytes, text: bytes.toString("latin1") });

/** Several readers search each chunk of a body in one pass of the event loop, among the chunks of other bodies. */
let shared: Map<Buffer, Slice[]> | undefined;

/** The bytes must not change afterwards. */
export function* slicesOf(bytes: Buffer): Generator<Slice> {
  if (!shared) setImmediate(() => shared = undefined);
  // A new map, since one that is cleared keeps all that it ever held until the whole heap is collected.
  if (!shared || shared.size > MAX_SHARED_CHUNKS) shared = new Map();
  const slices = shared.getOrInsert(bytes, []);
  for (let index = 0, at = 0; at < bytes.length; index++, at += SLICE_BYTES) {
    const slice = slices[index] ?? sliceOf(bytes.subarray(at, at + SLICE_BYTES));
    if (index < MAX_SHARED_SLICES) slices[index] = slice;
    yield slice;
  }
}

export const hasNul = (bytes: Buffer): boolean => slicesOf(bytes).some(({ text }) => text.includes("\0"));
