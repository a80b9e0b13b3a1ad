/** Content encodings, and how to undo them. */
import type { Buffer } from "node:buffer";
import type { Transform } from "node:stream";
import { promisify } from "node:util";
import zlib from "node:zlib";
import { paced, whoseTurn } from "../turns.ts";
import { asStream } from "./body_stream.ts";
import { type Body, type Header, headerList, headerValue } from "./message.ts";
import { drained } from "./writer.ts";

const MAX_LAYERS = 3;
/** The guards that may each decode one upload: for leaks, for foreign credentials and for late parameters. */
const READERS = 3;
/** Some zstd encoders end with an empty frame, which the decoder leaves unread. */
const EMPTY_FRAME_BYTES = 9;

/** The content cannot be had from its encoded form. The message says why. */
export class EncodingError extends Error {}

/** The content is too large to hold, though it could still be read as a stream. */
export class ExpandsTooFar extends EncodingError {}

interface Codec {
  decode(bytes: Buffer, options: object): unknown;
  decoder(first: Buffer, options: object): Transform & zlib.Zlib;
  /** The flush with which its decoder takes data that breaks off. */
  flush: number;
  encode(bytes: Buffer): Promise<Buffer>;
  /** The most that its decoder holds. */
  windowBytes: number;
}

const invalid = (name: string): EncodingError =>
  new EncodingError(`it is not valid ${name}${name === "zstd" ? " with a window of up to 8 MiB" : ""}`);

const STREAMING = { chunkSize: 64 * 1024 };
/** HTTP allows zstd a window of 8 MiB (RFC 9659), where the decoder would take 128. */
const ZSTD = { params: { [zlib.constants.ZSTD_d_windowLogMax]: 23 } };
const MIB = 1024 * 1024;

const GZIP: Codec = {
  decode: zlib.gunzipSync,
  decoder: (_, options) => zlib.createGunzip(options),
  flush: zlib.constants.Z_SYNC_FLUSH,
  encode: promisify(zlib.gzip),
  windowBytes: MIB / 4,
};

const CODECS = new Map<string, Codec>([
  ["gzip", GZIP],
  ["x-gzip", GZIP],
  // The standard calls for a zlib header, and many senders leave it out.
  ["deflate", {
    decode: (bytes, options) => (hasZlibHeader(bytes) ? zlib.inflateSync : zlib.inflateRawSync)(bytes, options),
    decoder: (first, options) => (hasZlibHeader(first) ? zlib.createInflate : zlib.createInflateRaw)(options),
    flush: GZIP.flush,
    encode: promisify(zlib.deflate),
    windowBytes: GZIP.windowBytes,
  }],
  ["br", {
    decode: zlib.brotliDecompressSync,
    decoder: (_, options) => zlib.createBrotliDecompress(options),
    flush: zlib.constants.BROTLI_OPERATION_FLUSH,
    encode: (bytes) => promisify(zlib.brotliCompress)(bytes, { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 2 } }),
    windowBytes: 16 * MIB,
  }],
  ["zstd", {
    decode: (bytes, options) => zlib.zstdDecompressSync(bytes, { ...options, ...ZSTD }),
    decoder: (_, options) => zlib.createZstdDecompress({ ...options, ...ZSTD }),
    flush: zlib.constants.ZSTD_e_flush,
    encode: promisify(zlib.zstdCompress),
    windowBytes: 8 * MIB,
  }],
]);

const hasZlibHeader = (bytes: Buffer): boolean => (bytes[0] & 0x0f) === 8 && (bytes[0] * 256 + bytes[1]) % 31 === 0;

/** A message's encodings, outermost first. AWS's chunking only puts lengths between the pieces, and hides nothing. */
export function encodingsOf(headers: Header[]): string[] {
  const names = headerList(headers, "content-encoding").filter((name) => name !== "identity" && name !== "aws-chunked");
  if (names.length > MAX_LAYERS) throw new EncodingError(`it has more than ${MAX_LAYERS} encodings`);
  if (names.some((name) => !CODECS.has(name))) {
    throw new EncodingError("its Content-Encoding is not gzip, deflate, br or zstd");
  }
  return names.reverse();
}

/** The memory that it may take to read this message's content as it streams: decoders, and bytes that wait for them. */
export function decodingBytes(headers: Header[]): number {
  const windows = headerList(headers, "content-encoding").map((name) => CODECS.get(name)?.windowBytes ?? 0);
  const decoders = windows.slice(0, MAX_LAYERS).reduce((sum, bytes) => sum + bytes, 0);
  return decoders &&
    READERS * decoders + Math.min(Number(headerValue(headers, "content-length") ?? Infinity), 12 * MIB);
}

/** The content, which may take up to `limit` bytes. Unless the bytes are only an opening, all must be accounted for. */
export function decoded(encoded: Buffer, headers: Header[], limit: number, whole: boolean): Buffer {
  return encodingsOf(headers).reduce((bytes, name) => {
    let result;
    try {
      const lenient = !whole && name !== "br" && name !== "zstd" && { finishFlush: zlib.constants.Z_SYNC_FLUSH };
      result = CODECS.get(name)!.decode(bytes, { maxOutputLength: limit, info: true, ...lenient }) as {
        buffer: Buffer;
        engine: zlib.Zlib;
      };
    } catch (error) {
      if ((error as { code?: string }).code !== "ERR_BUFFER_TOO_LARGE") {
        throw invalid(name);
      }
      throw new ExpandsTooFar(`it expands to more than ${limit / MIB} MiB`);
    }
    if (whole && bytes.length - result.engine.bytesWritten > EMPTY_FRAME_BYTES) {
      throw new EncodingError(`there is more after its ${name} data`);
    }
    return result.buffer;
  }, encoded);
}

export async function encoded(content: Buffer, headers: Header[]): Promise<Buffer> {
  for (const name of encodingsOf(headers).reverse()) content = await CODECS.get(name)!.encode(content);
  return content;
}

/** The content of a body of any size, in bounded memory. Unless it must be `whole`, it may break off anywhere. */
export function decodedStream(body: Body, encodings: string[], whole: boolean = true): AsyncIterable<Buffer> {
  return encodings.reduce((bytes, name) => undoing(bytes, name, whole), body) as AsyncIterable<Buffer>;
}

async function* undoing(body: Body, name: string, whole: boolean): AsyncIterable<Buffer> {
  const chunks = asStream(body);
  const first = await chunks.next();
  if (first.done) return;
  const agent = whoseTurn();
  const codec = CODECS.get(name)!;
  const decoder = codec.decoder(first.value, whole ? STREAMING : { ...STREAMING, finishFlush: codec.flush });
  const feeding = (async () => {
    let fed = 0;
    for (let next: IteratorResult<Buffer> = first; !next.done; next = await chunks.next()) {
      fed += next.value.length;
      if (!decoder.write(next.value)) await drained(decoder);
    }
    decoder.end();
    return fed;
  })();
  // The source's own failure says more than the decoder's.
  let broken: unknown;
  feeding.catch((error) => decoder.destroyed || decoder.destroy(broken = error));
  try {
    // A few bytes can decode to gigabytes, with no wait for the network in between.
    yield* paced(decoder, agent);
    if (await feeding - decoder.bytesWritten <= EMPTY_FRAME_BYTES) return;
  } catch {
    throw broken ?? invalid(name);
  }
  throw new EncodingError(`there is more after its ${name} data`);
}
