/** Scans a stream as it is, and also without its NULs, which is how text in UTF-16 or UTF-32 reads as ASCII. */
import { Buffer } from "node:buffer";
import { hasNul } from "../http/slices.ts";
import { CONTEXT_BYTES } from "./reader.ts";
import { type Listener, ScanStream } from "./scan_stream.ts";
import type { Scanner } from "./scanner.ts";

/** More NULs than this after the start of a candidate are padding, and end it. */
const MAX_HELD_BYTES = 96 * 1024;
const NOTHING = Buffer.alloc(0);

export class WideStream {
  readonly #asSent: ScanStream;
  /** There is none until a NUL has come. */
  #narrowed?: ScanStream;
  #found = false;
  /** Until then, the end of what has been released. */
  #recent: Buffer = NOTHING;
  /** From then on, the bytes whose narrowed form has not been released. */
  #held: Buffer = NOTHING;

  /** What `wideListener` puts in a finding's place must be as long. */
  constructor(readonly scanner: Scanner, listener: Listener, readonly wideListener: Listener = listener) {
    this.#asSent = new ScanStream(scanner, listener);
  }

  push(chunk: Buffer): Buffer {
    return this.#narrow(this.#asSent.push(chunk), false);
  }

  /** The rest of the message. The next push begins another. */
  end(): Buffer {
    const rest = this.#narrow(this.#asSent.end(), true);
    this.#narrowed = undefined;
    this.#recent = NOTHING;
    return rest;
  }

  #narrow(bytes: Buffer, last: boolean): Buffer {
    if (!this.#narrowed && !hasNul(bytes)) {
      this.#recent = Buffer.concat([this.#recent.subarray(-CONTEXT_BYTES), bytes.subarray(-CONTEXT_BYTES)]);
      return bytes;
    }
    const stream = this.#narrowed ??= new ScanStream(this.scanner, (...found) => {
      this.#found = true;
      return this.wideListener(...found);
    }, this.#recent);
    const all = this.#held.length > 0 ? Buffer.concat([this.#held, bytes]) : bytes;
    let released = stream.push(withoutNuls(bytes));
    let cut = all.length;
    for (let held = stream.held; held > 0;) if (all[--cut] !== 0) held--;
    if (last || all.length - cut > MAX_HELD_BYTES) {
      [released, cut] = [Buffer.concat([released, stream.end()]), all.length];
    }
    this.#held = all.subarray(cut);
    const out = this.#found ? withNulsOf(all.subarray(0, cut), released) : all.subarray(0, cut);
    this.#found = false;
    return out;
  }
}

function withoutNuls(bytes: Buffer): Buffer {
  const narrowed = Buffer.allocUnsafe(bytes.length);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) length += (narrowed[length] = bytes[at]) + 255 >> 8;
  return narrowed.subarray(0, length);
}

/** Puts narrowed bytes, which may have been masked, back between the NULs. */
function withNulsOf(wide: Buffer, narrowed: Buffer): Buffer {
  const out = Buffer.from(wide);
  for (let at = 0, next = 0; at < out.length; at++) if (out[at] !== 0) out[at] = narrowed[next++];
  return out;
}
