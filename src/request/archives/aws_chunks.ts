import type { Buffer } from "node:buffer";

const NEWLINE = 10;

/** Takes out the lines that AWS's SDKs put between the pieces of an upload, since they would break an archive. */
export class AwsChunks {
  #line = "";
  #left = 0;

  *push(chunk: Buffer): Generator<Buffer> {
    for (let at = 0; at < chunk.length;) {
      if (this.#left > 0) {
        const piece = chunk.subarray(at, at + this.#left);
        at += piece.length;
        this.#left -= piece.length;
        yield piece;
      } else if (chunk[at++] === NEWLINE) {
        [this.#left, this.#line] = [parseInt(this.#line, 16) || 0, ""];
      } else if (this.#line.length < 16) this.#line += String.fromCharCode(chunk[at - 1]);
    }
  }
}
