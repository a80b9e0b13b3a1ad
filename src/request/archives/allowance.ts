import { UnreadableBody } from "../body.ts";

/** Compressed data may expand to this many times its size, on top of a fixed allowance. */
const MAX_RATIO = 100;
/** What a file counts as at the least, since opening one takes about as long as reading that much. */
export const MIN_FILE_BYTES = 1024;

export function unsearchable(why: string): UnreadableBody {
  return new UnreadableBody(why, { unsearchable: true });
}

/** How far some content may still expand. */
export class Allowance {
  #left: number;

  constructor(readonly what: string, readonly mebibytes: number) {
    this.#left = mebibytes * 1024 * 1024;
  }

  get spent(): boolean {
    return this.#left < 0;
  }

  earn(compressedBytes: number): this {
    this.#left += compressedBytes * MAX_RATIO;
    return this;
  }

  /** Throws `UnreadableBody`. */
  spend(bytes: number): void {
    this.#left -= bytes;
    if (!this.spent) return;
    throw unsearchable(`${this.what} expands to more than ${this.mebibytes} MiB plus ${MAX_RATIO} times its size`);
  }
}
