/** Two ways to be rid of dead buffers sooner than V8 would. */

/**
 * Each piece of a streamed body leaves dead buffers outside V8's heap, and V8 lets about 64 MiB of them pile up, since
 * the heap itself hardly grows. Filling the heap half as fast brings on the cheap, young collection that frees them.
 * Deno's `gc()` is no substitute: it always collects the whole heap, which makes a download three times slower.
 */
const BYTES_A_BALLAST = 64 * 1024;
/** 32 KiB. A much longer array would be put outside the young heap. */
const BALLAST_SLOTS = 4 * 1024;

/** Kept, so that the compiler does not leave the allocation out. */
const ballast: unknown[] = [];
let owed = 0;

export function noteStreamed(bytes: number): void {
  for (owed += bytes; owed >= BYTES_A_BALLAST; owed -= BYTES_A_BALLAST) ballast[0] = new Array(BALLAST_SLOTS);
}

/**
 * Frees chunks that were held, and so would wait for a collection of the whole heap. Nothing else may refer to them.
 * One that is only a part of its buffer is left, since the rest may be in use.
 */
export function release(chunks: Uint8Array[]): void {
  for (const { buffer, length } of chunks) if (length === buffer.byteLength) (buffer as ArrayBuffer).transfer(0);
}
