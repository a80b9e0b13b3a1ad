/**
 * Each piece of a streamed body leaves dead buffers outside V8's heap, and V8 lets about 64 MiB of them pile up.
 * A buffer of that size brings the collection forward, and takes no memory, as its pages are never touched.
 * Deno's `gc()` is no substitute: it always collects the whole heap, which makes a download three times slower.
 */
const V8_THRESHOLD_BYTES = 64 * 1024 * 1024;
const BYTES_BETWEEN_COLLECTIONS = 4 * 1024 * 1024;

let streamed = 0;

export function noteStreamed(bytes: number): void {
  if ((streamed += bytes) < BYTES_BETWEEN_COLLECTIONS) return;
  streamed = 0;
  new ArrayBuffer(V8_THRESHOLD_BYTES);
}
