/** The bodies that the proxy's thread may read itself, since no reader takes more than milliseconds over them. */
import type { Buffer } from "node:buffer";
import { byteTable } from "../byte_table.ts";
import { decoded } from "../http/encoding.ts";
import { headerList } from "../http/message.ts";
import { BodyView, decoding, UnreadableBody } from "./body.ts";

const LIGHT_BYTES = 256 * 1024;
const LIGHT_VALUES = 16 * 1024;
/** To study a body is to redact all of it or parse its GraphQL, which takes much longer than matching it. */
const LIGHT_TO_STUDY_BYTES = 48 * 1024;

/** The body has all come, and is too much work for the proxy's thread. */
export class HeavyBody extends Error {
  override message = "its body is too large";
}

/** Its `bytes` throw `UnreadableBody` where they would expand past the limit. */
export class LightBody extends BodyView {
  declare readonly content: Buffer;
  #bytes?: Buffer;
  #weight?: number;

  override get bytes(): Buffer {
    const { content, headers, whole } = this;
    // A few bytes of brotli can fill a window of 16 MiB before the decoder looks at any limit.
    if (content.length > 0 && headerList(headers, "content-encoding").includes("br")) {
      throw new UnreadableBody("it is compressed with brotli", { streams: true });
    }
    return this.#bytes ??= content.length === 0
      ? content
      : decoding(() => decoded(content, headers, LIGHT_BYTES, whole));
  }

  /** Its size once decoded, as far as that can be done. `Infinity` if it is not light after all. */
  get weight(): number {
    try {
      return this.#weight ??= this.content.length > LIGHT_BYTES || hasManyValues(this.bytes)
        ? Infinity
        : this.bytes.length;
    } catch (error) {
      if (!(error instanceof UnreadableBody)) throw error;
      return error.streams ? Infinity : this.content.length;
    }
  }
}

export const isHeavyToStudy = (body?: BodyView): boolean =>
  body instanceof LightBody && body.weight > LIGHT_TO_STUDY_BYTES;

/** The bytes that begin a value of JSON, a form, multipart or GraphQL. */
const BEGINS_VALUE = byteTable(",&;{[\n");

function hasManyValues(bytes: Buffer): boolean {
  if (bytes.length <= LIGHT_VALUES) return false;
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let count = 0;
  // Every prompt passes here, and four bytes a step are several times as fast as one.
  for (let at = 0, last = words.byteLength - 4; at <= last; at += 4) {
    const word = words.getInt32(at, true);
    count += BEGINS_VALUE[word & 255] + BEGINS_VALUE[word >> 8 & 255] + BEGINS_VALUE[word >> 16 & 255] +
      BEGINS_VALUE[word >>> 24];
  }
  return count > LIGHT_VALUES;
}
