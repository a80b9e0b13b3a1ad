/** A delta makes an object from pieces of another, and from bytes of its own. See gitformat-pack(5). */
import { Buffer } from "node:buffer";
import { unsearchable } from "../archives/allowance.ts";
import type { UnreadableBody } from "../body.ts";

const PIECE_BYTES = 64 * 1024;
const LONGEST_INSTRUCTION = 128;
/** Stands for what is copied from a base that is not at hand. */
const GAP = Buffer.from("[…]");

export const corruptPack = (): UnreadableBody => unsearchable("its pack is corrupt");

export class Delta {
  /** Of the object that it makes. It is known by the time of the first piece that is not empty. */
  size?: number;
  #bytes: Buffer = Buffer.alloc(0);
  #at = 0;

  constructor(readonly base?: Buffer) {}

  /** The object's bytes. Without a base, those that the delta inserts. Throws `UnreadableBody`. */
  *applied(instructions: Iterable<Buffer>): Generator<Buffer> {
    for (const chunk of instructions) {
      this.#bytes = Buffer.concat([this.#bytes.subarray(this.#at), chunk]);
      this.#at = 0;
      yield* this.#follow(this.#bytes.length - LONGEST_INSTRUCTION);
    }
    yield* this.#follow(this.#bytes.length);
    if (this.size === undefined || this.#at > this.#bytes.length) throw corruptPack();
  }

  /** Follows the instructions that begin before `end`. Small pieces are joined, and large ones cut. */
  *#follow(end: number): Generator<Buffer> {
    if (this.size === undefined && this.#at < end) {
      const baseSize = this.#number();
      if (this.base && baseSize !== this.base.length) throw corruptPack();
      this.size = this.#number();
    }
    let [pieces, length]: [Buffer[], number] = [[], 0];
    while (this.#at < end) {
      for (let rest = this.#next(); rest.length > 0; rest = rest.subarray(PIECE_BYTES)) {
        pieces.push(rest.subarray(0, PIECE_BYTES));
        if ((length += pieces.at(-1)!.length) < PIECE_BYTES && pieces.length < 1024) continue;
        yield Buffer.concat(pieces);
        [pieces, length] = [[], 0];
      }
    }
    yield Buffer.concat(pieces);
  }

  #next(): Buffer {
    const code = this.#bytes[this.#at++];
    if (code === 0) throw corruptPack();
    if (code < 0x80) return this.#bytes.subarray(this.#at, this.#at += code);
    const offset = this.#sparse(code, 4);
    const length = this.#sparse(code >> 4, 3) || 0x10000;
    if (!this.base) return GAP;
    if (offset + length > this.base.length) throw corruptPack();
    return this.base.subarray(offset, offset + length);
  }

  /** A number of which only the bytes that `present` marks are written. */
  #sparse(present: number, bytes: number): number {
    let value = 0;
    for (let place = 0; place < bytes; place++) {
      if (present & 1 << place) value += this.#bytes[this.#at++] * 256 ** place;
    }
    return value;
  }

  #number(): number {
    for (let [value, shift] = [0, 0]; shift < 50; shift += 7) {
      const byte = this.#bytes[this.#at++];
      value += (byte & 0x7f) * 2 ** shift;
      if (byte < 0x80) return value;
    }
    throw corruptPack();
  }
}
