/** Scans bytes as they pass. No byte of a credential past its public prefix is released before it is judged. */
import { Buffer } from "node:buffer";
import { Units } from "./escapes.ts";
import { blank } from "./mask.ts";
import { CONTEXT_BYTES } from "./reader.ts";
import type { Finding, Scanner } from "./scanner.ts";

const NOTHING = Buffer.alloc(0);
const scratch = Buffer.allocUnsafeSlow(256 * 1024);

/** Text of any length, for the bytes from `from` to a finding's end. */
export class Replacement {
  constructor(readonly from: number, readonly text: string) {}
}

/**
 * The finding has offsets in the message, and is spelled in `bytes` from `start` to `end`. A listener may throw, which
 * stops the stream. Otherwise the finding is blanked, unless it says "keep" or gives a `Replacement`.
 */
export type Listener = (finding: Finding, bytes: Buffer, start: number, end: number) => unknown;

export class ScanStream {
  /** The end of what has come so far: bytes kept as context, then any that are held. */
  #tail: Buffer;
  /** The tail's offset in the message. */
  #offset = 0;
  #resume = 0;
  #released: number;

  /** `sent` is text that has left already, in which a credential may begin. */
  constructor(readonly scanner: Scanner, readonly found: Listener, sent: Buffer = NOTHING) {
    this.#tail = sent;
    this.#released = sent.length;
  }

  /** How many bytes wait for more. */
  get held(): number {
    return this.#tail.length - this.#released;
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
    let bytes = this.#tail.length > 0 ? joinedForNow(this.#tail, chunk) : chunk;
    const search = this.scanner.search(bytes, this.#resume, whole);
    const safe = Math.max(search.safe, this.#released);
    const untouched = this.held === 0 && safe === bytes.length && search.findings.length === 0;
    if (!untouched && bytes.buffer === scratch.buffer) bytes = Buffer.from(bytes);
    const part = untouched ? chunk : bytes.subarray(this.#released, safe);
    const out = search.findings.length > 0 ? this.#changed(bytes, safe, search.findings) : part;
    const dropped = Math.max(0, Math.min(search.resume, safe) - CONTEXT_BYTES);
    this.#tail = Buffer.from(bytes.subarray(dropped));
    this.#offset += dropped;
    this.#resume = search.resume - dropped;
    this.#released = safe - dropped;
    return out;
  }

  #changed(bytes: Buffer, safe: number, findings: Finding[]): Buffer {
    const released = this.#released;
    const out = Buffer.from(bytes.subarray(released, safe));
    const pieces: Buffer[] = [];
    let copied = released;
    for (const finding of findings) {
      const { start, end, encoding } = finding;
      if (end <= released) continue;
      finding.start += this.#offset;
      finding.end += this.#offset;
      const told = this.found(finding, bytes, start, end);
      if (told instanceof Replacement) {
        const { from, text } = told;
        const before = out.subarray(copied - released, Math.max(from, copied) - released);
        pieces.push(before, Buffer.from(text.slice(Math.max(0, copied - from)), "latin1"));
        copied = end;
      } else if (told !== "keep") blank(out, firstUnsent(bytes, start, released) - released, end - released, encoding);
    }
    return pieces.length === 0 ? out : Buffer.concat([...pieces, out.subarray(copied - released)]);
  }
}

/** Good until the next call. Nearly every chunk is passed on as it came, and so needs no lasting copy. */
function joinedForNow(tail: Buffer, chunk: Buffer): Buffer {
  const length = tail.length + chunk.length;
  if (length > scratch.length) return Buffer.concat([tail, chunk]);
  scratch.set(tail);
  scratch.set(chunk, tail.length);
  return scratch.subarray(0, length);
}

/** The prefix may have left already, and an escape that has half left must be completed. */
function firstUnsent(bytes: Buffer, start: number, released: number): number {
  if (start >= released) return start;
  const units = new Units(bytes, start, true);
  while (units.at < released) units.next();
  return units.at;
}
