import { Buffer } from "node:buffer";
import zlib from "node:zlib";
import { noteStreamed } from "../../http/garbage.ts";

const PIECE_BYTES = 64 * 1024;

/** Undoes one encoding, piece by piece, and finds where it ends. */
export interface Decoder {
  readonly done: boolean;
  /** Returns how many of the bytes were its own. */
  push(input: Buffer): Generator<Buffer, number>;
}

/** zlib's binding, as `minizlib` uses it. The public calls either take a whole stream, or lose its last output to an error. */
interface Engine {
  _handle: {
    onerror(): void;
    reset(): void;
    writeSync(flush: number, input: Buffer, at: number, length: number, output: Buffer, to: number, room: number): void;
  };
  _writeState: [room: number, unread: number];
}

export class Inflater implements Decoder {
  done = false;
  corrupt = false;
  #engine: Engine;
  /** Small files share one buffer. */
  #output = Buffer.alloc(0);

  constructor(format: "raw" | "zlib") {
    this.#engine = (format === "raw" ? zlib.createInflateRaw() : zlib.createInflate()) as unknown as Engine;
    this.#engine._handle.onerror = () => this.corrupt = true;
  }

  /** Readies it for another stream. */
  reset(): this {
    this.#engine._handle.reset();
    this.done = this.corrupt = false;
    return this;
  }

  /** The end of a stream shows only once a byte after it has been pushed. */
  *push(input: Buffer): Generator<Buffer, number> {
    const { _handle, _writeState } = this.#engine;
    for (let at = 0;;) {
      if (this.#output.length === 0) {
        this.#output = Buffer.allocUnsafe(PIECE_BYTES);
        noteStreamed(PIECE_BYTES);
      }
      const output = this.#output;
      _handle.writeSync(zlib.constants.Z_SYNC_FLUSH, input, at, input.length - at, output, 0, output.length);
      const [room, unread] = _writeState;
      at = input.length - unread;
      this.#output = output.subarray(output.length - room);
      yield output.subarray(0, output.length - room);
      if (room === 0 && !this.corrupt) continue;
      this.done = this.corrupt || unread > 0;
      return at;
    }
  }
}
