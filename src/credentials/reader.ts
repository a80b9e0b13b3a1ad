/**
 * Decodes from an anchor onwards, as far as it is asked to. It keeps what it has decoded, so text that is all anchors is
 * decoded once, and not once for each.
 */
import { type Alphabet, ALPHABETS, isIn } from "./alphabets.ts";
import { BASE64_DIGITS, beginsEscape, commonUnitAt, END, HEX_DIGITS, isLineEnd, MAX_WRAP, Units } from "./escapes.ts";
import type { Encoding } from "./spelling.ts";

/** The most that is read from one anchor. */
export const MAX_CREDENTIAL = 16 * 1024;
/** How far back, in bytes as they are spelled, the text before a credential is read. */
export const CONTEXT_BYTES = 160;
const CONTEXT = 32;
const CAPACITY = 4 * MAX_CREDENTIAL;
const NOTHING = new Uint8Array(0);
const PLAIN = Int16Array.from({ length: 256 }, (_, byte) => beginsEscape(byte) ? -1 : byte);

export class Reader {
  /** Whether a read since the last `seek` stopped only because the bytes ran out. */
  exhausted = false;
  /** The anchor's offset. */
  start = 0;

  readonly #units = new Units(NOTHING, 0, true);
  readonly #spare: Reader | undefined;
  readonly #digits: Int16Array;
  /** Bits to a unit. */
  readonly #width: number;
  /** Its first `CONTEXT` bytes are those before the first anchor, once `#hasContext`. */
  readonly #decoded = new Uint8Array(CAPACITY);
  /** The offset after each decoded byte's last unit. */
  readonly #ends = new Int32Array(CAPACITY);
  /** For each alphabet, where its last run in `#decoded` began and ended. */
  readonly #runs = new Int32Array(2 * ALPHABETS);
  #runsKnown: Alphabet = 0;
  /** The anchor's place in `#decoded`. */
  #base = 0;
  #length = 0;
  #stopped = false;
  /** It stopped at the end of the bytes, and not at one that is no digit. */
  #ranOut = false;
  #bits = 0;
  #count = 0;
  #firstSharedBits = 0;
  #hasContext = false;

  /** `spares` is how many other alignments of the same bytes can be kept at once. */
  constructor(readonly encoding: Encoding, spares: number) {
    this.#digits = encoding === "hex" ? HEX_DIGITS : encoding === "base64" ? BASE64_DIGITS : PLAIN;
    this.#width = encoding === "plain" ? 8 : encoding === "hex" ? 4 : 6;
    this.#spare = spares > 0 ? new Reader(encoding, spares - 1) : undefined;
  }

  /** Lets go of the bytes. */
  close(): void {
    if (this.#length === 0) return;
    this.#units.bytes = NOTHING;
    this.#length = 0;
    this.#spare?.close();
  }

  /** The reader for an anchor. Anchors must come in order. The value of byte 0, which the anchor tells, is not to be read. */
  seek(bytes: Uint8Array, whole: boolean, start: number, sharedBits: number): Reader {
    this.exhausted = false;
    this.start = start;
    if (this.#length > 0 && this.#base < CAPACITY - MAX_CREDENTIAL && start - this.#units.at < CONTEXT) {
      const ends = this.#ends;
      let base = this.#base;
      do for (const length = this.#length; base < length && ends[base] <= start;) base++; while (
        base >= this.#length && this.#decodeMore()
      );
      this.#base = base;
      if (base < this.#length) {
        if (this.#sharedBitsAt(base) === sharedBits && this.#beginsAt(base, start)) return this;
        if (this.#spare) return this.#spare.seek(bytes, whole, start, sharedBits);
      }
    }
    this.#units.bytes = bytes;
    this.#units.whole = whole;
    this.#units.at = this.#ends[CONTEXT - 1] = start;
    this.#count = this.#firstSharedBits = sharedBits;
    this.#base = this.#length = CONTEXT;
    this.#runsKnown = 0;
    this.#stopped = this.#ranOut = this.#hasContext = false;
    return this;
  }

  /** A decoded byte, or `END` where the encoding or the bytes end. */
  byte(index: number): number {
    const at = this.#base + index;
    return at < this.#length ? this.#decoded[at] : this.#awaited(at);
  }

  /** The byte that stands `distance` before the anchor, or 0. */
  before(distance: number): number {
    const at = this.#base - distance;
    if (at <= CONTEXT && !this.#hasContext) this.#decodeContext();
    return this.#decoded[at];
  }

  /** The index after the run of an alphabet's bytes, or `limit`. */
  run(alphabet: Alphabet, from: number, limit: number): number {
    const base = this.#base, runs = this.#runs, decoded = this.#decoded;
    const slot = 2 * (31 - Math.clz32(alphabet)), last = base + limit;
    let at = base + from;
    if (this.#runsKnown & alphabet && runs[slot] <= at && at <= runs[slot + 1]) at = runs[slot + 1];
    else runs[slot] = at;
    if (at >= last) return limit;
    // As far as it has been decoded, so that the next anchors find their answer ready.
    do for (const length = this.#length; at < length && isIn(alphabet, decoded[at]);) at++; while (
      at >= this.#length && at < last && this.#awaited(at) !== END
    );
    runs[slot + 1] = at;
    this.#runsKnown |= alphabet;
    return Math.min(at - base, limit);
  }

  /** Reads for as long as the bytes agree with the text, and says how far they did. */
  follow(text: string, from: number): number {
    while (from < text.length && this.byte(from) === text.charCodeAt(from)) from++;
    return from;
  }

  /** Of bytes that have been read. */
  text(from: number, to: number): string {
    return Reflect.apply(String.fromCharCode, null, this.#decoded.subarray(this.#base + from, this.#base + to));
  }

  /** The offset of the first unit with a bit of this byte. The byte before it must have been read. */
  startOf(index: number): number {
    if (index === 0) return this.start;
    const end = this.endBefore(index);
    return this.#sharedBitsAt(this.#base + index) > 0 ? this.#units.startOfLast(end) : end;
  }

  /** The offset after the last unit with a bit of the byte before this one. */
  endBefore(index: number): number {
    return this.#ends[this.#base + index - 1];
  }

  #awaited(at: number): number {
    while (at >= this.#length) {
      if (this.#decodeMore()) continue;
      this.exhausted ||= this.#ranOut;
      return END;
    }
    return this.#decoded[at];
  }

  #sharedBitsAt(at: number): number {
    return this.#width === 6 ? (this.#firstSharedBits + 4 * (at - CONTEXT)) % 6 : 0;
  }

  /** Whether no more than line ends stand between the byte before and the offset. */
  #beginsAt(base: number, start: number): boolean {
    let at = this.#ends[base - 1];
    if (at === start || this.#width === 8) return at === start;
    if (this.#digits[this.#units.bytes[at]] >= 0) return false;
    const units = new Units(this.#units.bytes, at, true);
    while (at < start && isLineEnd(units.next())) at = units.at;
    return at === start;
  }

  /** A few bytes at first, since most anchors lead nowhere, and more as the text goes on. */
  #decodeMore(): boolean {
    const units = this.#units, bytes = units.bytes, digits = this.#digits, width = this.#width;
    const decoded = this.#decoded, ends = this.#ends, before = this.#length;
    const goal = this.#stopped ? before : Math.min(CAPACITY, before + Math.min(before - CONTEXT + 4, 256));
    let length = before, at = units.at, bits = this.#bits, count = this.#count;
    // Plain text needs no bits counted.
    for (const last = bytes.length - 2; width === 8 && length < goal && at < last;) {
      let unit = bytes[at];
      if (!beginsEscape(unit)) at++;
      else if ((unit = commonUnitAt(bytes, at)) >= 0) at += unit >> 8;
      else break;
      decoded[length] = unit;
      ends[length++] = at;
    }
    while (length < goal) {
      let digit = at < bytes.length ? digits[bytes[at]] : -1;
      if (digit >= 0) at++;
      else if (at + 1 < bytes.length && isLineEnd(bytes[at]) && (digit = digits[bytes[at + 1]]) >= 0) at += 2;
      else {
        units.at = at;
        digit = this.#unusualDigit();
        at = units.at;
        if (digit < 0) break;
      }
      bits = (bits & 255) << width | digit;
      if ((count += width) < 8) continue;
      count -= 8;
      ends[length] = at;
      decoded[length++] = bits >> count;
    }
    units.at = at;
    this.#bits = bits;
    this.#count = count;
    return (this.#length = length) > before;
  }

  /** One that is escaped or on the next line. */
  #unusualDigit(): number {
    let unit = this.#units.next();
    if (this.#width === 8 && unit !== END) return unit;
    for (let wrap = 0; wrap < MAX_WRAP && isLineEnd(unit); wrap++) unit = this.#units.next();
    if (unit !== END && this.#digits[unit] >= 0) return this.#digits[unit];
    this.#stopped = true;
    this.#ranOut = unit === END;
    return END;
  }

  /** Decodes backwards from the first anchor, whose own byte it completes. */
  #decodeContext(): void {
    const width = this.#width, decoded = this.#decoded;
    const units = this.#units.before(this.#ends[CONTEXT - 1], Math.ceil(CONTEXT * 8 / width), CONTEXT_BYTES);
    let at = CONTEXT, bits = decoded[CONTEXT] & 255 >> this.#firstSharedBits, count = 8 - this.#firstSharedBits;
    for (let index = units.length; at >= 0;) {
      if (count >= 8) {
        decoded[at--] = bits;
        bits >>= 8;
        count -= 8;
        continue;
      }
      if (--index < 0) break;
      const digit = width === 8 ? units[index] : this.#digits[units[index]];
      if (digit < 0 && isLineEnd(units[index])) continue;
      if (digit < 0) break;
      bits |= digit << count;
      count += width;
    }
    while (at >= 0) decoded[at--] = 0;
    this.#hasContext = true;
  }
}
