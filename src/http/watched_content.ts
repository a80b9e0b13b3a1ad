/** Shows the content of a streaming body to a watcher, before the bytes that carry it are passed on. */
import type { Buffer } from "node:buffer";
import { PassThrough } from "node:stream";
import { tapped } from "./body_stream.ts";
import { decodedStream, EncodingError, encodingsOf } from "./encoding.ts";
import { type Header, headerValue } from "./message.ts";

/** Compressed bytes stay this far behind, since a decoder takes in a whole block before it gives any out. */
const LAG_BYTES = 2 * 1024 * 1024;
const MAX_LAG_BYTES = 8 * 1024 * 1024;

export interface ContentWatcher {
  push(content: Buffer): unknown;
  end(): unknown;
}

/** Whether the body has an encoding, and one that can be undone. */
export function isDecodable(headers: Header[]): boolean {
  try {
    return encodingsOf(headers).length > 0;
  } catch (error) {
    if (error instanceof EncodingError) return false;
    throw error;
  }
}

/** The body's bytes as they came. Throws `EncodingError`, and whatever the watcher throws. */
export async function* watchedContent(
  body: AsyncIterable<Buffer>,
  headers: Header[],
  watcher: ContentWatcher,
): AsyncIterable<Buffer> {
  const encodings = encodingsOf(headers);
  if (encodings.length === 0) {
    for await (const chunk of body) {
      await watcher.push(chunk);
      yield chunk;
    }
    return void watcher.end();
  }
  const behind: Buffer[] = [];
  let lag = 0;
  const source = tapped(body, (chunk) => {
    behind.push(chunk);
    lag += chunk.length;
    if (lag > MAX_LAG_BYTES) throw new EncodingError("its compressed data goes on without decoding to anything");
  });
  for await (const content of decodedStream(source, encodings)) {
    await watcher.push(content);
    while (behind.length > 0 && lag - behind[0].length > LAG_BYTES) {
      lag -= behind[0].length;
      yield behind.shift()!;
    }
  }
  watcher.end();
  yield* behind;
}

/** For a watcher that only takes notes: no byte waits for it, and content that cannot be decoded is not its concern. */
export async function* observedContent(
  body: AsyncIterable<Buffer>,
  headers: Header[],
  watcher: ContentWatcher,
): AsyncIterable<Buffer> {
  if (headerValue(headers, "content-encoding") === undefined) return yield* watchedContent(body, headers, watcher);
  const copy = new PassThrough().on("error", () => {});
  let copied = 0;
  const decoding = (async () => {
    for await (const content of decodedStream(copy, encodingsOf(headers))) watcher.push(content);
    watcher.end();
  })().catch(() => copy.destroy());
  try {
    yield* tapped(
      body,
      (chunk) => (copied += chunk.length) > MAX_LAG_BYTES ? copy.destroy() : copy.write(chunk),
    ) as AsyncIterable<Buffer>;
    copy.end();
    await decoding;
  } finally {
    copy.destroy();
  }
}
