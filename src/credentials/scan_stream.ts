/** Scans bytes as they pass. No byte of a credential past its public prefix is released before it is judged. */
import { Buffer } from "node:buffer";
import { Units } from "./escapes.ts";
import { blank } from "./mask.ts";
import { CONTEXT_BYTES } from "./reader.ts";
import type { Finding, Scanner } from "./scanner.ts";

const NOTHING = Buffer.alloc(0);

/**
 * The finding has offsets in the message, and is spelled in `bytes` from `start` to `end`. A listener may throw, which
 * stops the stream. Otherwise the finding is masked, unless it says "keep".
 */
export type Listener = (finding: Finding, bytes: Buffer, start: number, end: number) => unknown;

export class ScanStream {
  /** The end of what has come so far: bytes kept as context, then any that are held. */
  #tail: Buffer = NOTHING;
  /** The tail's offset in the message. */
  #offset = 0;
  #resume = 0;
  #released = 0;

  constructor(readonly scanner: Scanner, readonly found: Listener) {}

  get holding(): boolean {
    return this.#released < this.#tail.length;
  }

  /** The bytes that are safe to send now: the chunk itself when nothing is held or masked. */
  push(chunk: Buffer): Buffer {
    return this.#scan(chunk, false);
  }

  /** The rest of the message. The next push begins another. */
  end(): Buffer {
    const rest = this.#scan(NOTHING, true);
    this.#tail = NOTHING;
    this.#offset = this.#resume = this.#released = 0;
    return rest;
  }

  #scan(chunk: Buffer, whole: boolean): Buffer {
    const bytes = this.#tail.length > 0 ? Buffer.concat([this.#tail, chunk]) : chunk;
    const search = this.scanner.search(bytes, this.#resume, whole);
    const safe = Math.max(search.safe, this.#released);
    const untouched = !this.holding && safe === bytes.length && search.findings.length === 0;
    const out = untouched ? chunk : Buffer.from(bytes.subarray(this.#released, safe));
    for (const finding of search.findings) {
      let { start, end } = finding;
      finding.start += this.#offset;
      finding.end += this.#offset;
      if (this.found(finding, bytes, start, end) === "keep") continue;
      // The prefix may have left already, and an escape that has half left must be completed.
      if (start < this.#released) {
        const units = new Units(bytes, start, true);
        while (units.at < this.#released) units.next();
        start = units.at;
      }
      blank(out, start - this.#released, end - this.#released, finding.encoding);
    }
    const dropped = Math.max(0, Math.min(search.resume, safe) - CONTEXT_BYTES);
    this.#tail = Buffer.from(bytes.subarray(dropped));
    this.#offset += dropped;
    this.#resume = search.resume - dropped;
    this.#released = safe - dropped;
    return out;
  }
}
