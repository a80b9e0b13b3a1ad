/** The bodies that the proxy's thread may read itself, since no reader takes more than milliseconds over them. */
import type { Buffer } from "node:buffer";
import { decoded } from "../http/encoding.ts";
import { BodyView, decoding, UnreadableBody } from "./body.ts";

const LIGHT_BYTES = 256 * 1024;

/** Its `bytes` throw `UnreadableBody` where they would expand past the limit. */
export class LightBody extends BodyView {
  declare readonly content: Buffer;
  #bytes?: Buffer;

  override get bytes(): Buffer {
    const { content, headers, whole } = this;
    return this.#bytes ??= content.length === 0
      ? content
      : decoding(() => decoded(content, headers, LIGHT_BYTES, whole));
  }

  /** Its size once decoded, as far as that can be done. `Infinity` if it is not light after all. */
  get weight(): number {
    try {
      return this.content.length > LIGHT_BYTES ? Infinity : this.bytes.length;
    } catch (error) {
      if (!(error instanceof UnreadableBody)) throw error;
      return error.streams ? Infinity : this.content.length;
    }
  }
}
