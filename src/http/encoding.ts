/** Content encodings, and how to undo them. */
import type { Buffer } from "node:buffer";
import zlib from "node:zlib";
import { type Header, headerList } from "./message.ts";

const MAX_LAYERS = 3;

/** The content cannot be had from its encoded form. The message says why. */
export class EncodingError extends Error {}

type Undo = (bytes: Buffer, options: object) => unknown;

const UNDO = new Map<string, Undo>([
  ["gzip", zlib.gunzipSync],
  ["x-gzip", zlib.gunzipSync],
  // The standard calls for a zlib header, and many senders leave it out.
  ["deflate", (bytes, options) => (hasZlibHeader(bytes) ? zlib.inflateSync : zlib.inflateRawSync)(bytes, options)],
  ["br", zlib.brotliDecompressSync],
  ["zstd", zlib.zstdDecompressSync],
]);

const hasZlibHeader = (bytes: Buffer): boolean => (bytes[0] & 0x0f) === 8 && (bytes[0] * 256 + bytes[1]) % 31 === 0;

/** A message's encodings, outermost first. AWS's chunking only puts lengths between the pieces, and hides nothing. */
export function encodingsOf(headers: Header[]): string[] {
  const names = headerList(headers, "content-encoding").filter((name) => name !== "identity" && name !== "aws-chunked");
  if (names.length > MAX_LAYERS) throw new EncodingError(`it has more than ${MAX_LAYERS} encodings`);
  if (names.some((name) => !UNDO.has(name))) {
    throw new EncodingError("its Content-Encoding is not gzip, deflate, br or zstd");
  }
  return names.reverse();
}

/** The content, which may take up to `limit` bytes. Unless the bytes are only an opening, all must be accounted for. */
export function decoded(encoded: Buffer, headers: Header[], limit: number, whole: boolean): Buffer {
  return encodingsOf(headers).reduce((bytes, name) => {
    let result;
    try {
      const lenient = !whole && name !== "br" && name !== "zstd" && { finishFlush: zlib.constants.Z_SYNC_FLUSH };
      result = UNDO.get(name)!(bytes, { maxOutputLength: limit, info: true, ...lenient }) as {
        buffer: Buffer;
        engine: zlib.Zlib;
      };
    } catch (error) {
      const bomb = (error as { code?: string }).code === "ERR_BUFFER_TOO_LARGE";
      throw new EncodingError(bomb ? `it expands to more than ${limit / 1024 / 1024} MiB` : `it is not valid ${name}`);
    }
    if (whole && result.engine.bytesWritten < bytes.length) {
      throw new EncodingError(`there is more after its ${name} data`);
    }
    return result.buffer;
  }, encoded);
}
