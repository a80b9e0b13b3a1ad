/** Scans bytes as they pass. No byte of a credential past its public prefix is released before it is judged. */
import { Buffer } from "node:buffer";
import { Units } from "./escapes.ts";
import { blanked } from "./mask.ts";
import type { Finding, Scanner } from "./scanner.ts";
import { CONTEXT_BYTES } from "./spelling.ts";

const NOTHING = Buffer.alloc(0);

export class ScanStream {
  /** The end of what has come so far: bytes kept as context, then any that are held. */
  #tail: Buffer = NOTHING;
  /** The tail's offset in the message. */
  #offset = 0;
  #resume = 0;
  #released = 0;

  /** `found` gets offsets in the message. It may throw, which stops the stream; if it returns, the finding is masked. */
  constructor(readonly scanner: Scanner, readonly found: (finding: Finding) => void) {}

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
      this.found({ ...finding, start: finding.start + this.#offset, end: finding.end + this.#offset });
      // The prefix may have left already, and an escape that has half left must be completed.
      const units = new Units(bytes, finding.start, true);
      while (units.at < this.#released) units.next();
      if (units.at >= finding.end) continue;
      out.write(
        blanked(bytes.toString("latin1", units.at, finding.end), finding.encoding),
        units.at - this.#released,
        "latin1",
      );
    }
    const dropped = Math.max(0, Math.min(search.resume, safe) - CONTEXT_BYTES);
    this.#tail = Buffer.from(bytes.subarray(dropped));
    this.#offset += dropped;
    this.#resume = search.resume - dropped;
    this.#released = safe - dropped;
    return out;
  }
}
