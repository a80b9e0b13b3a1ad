/** The quick pass: finds the few places where a credential could begin. */
import { byteTable } from "../byte_table.ts";
import { commonUnitAt, END, isLineEnd, JSON_LETTERS, MAX_WRAP, Units } from "./escapes.ts";

const GROUPS = 16;
/** What an escape or a line wrap begins with. */
const BREAKS = "%\\\r\n";
const BREAK = byteTable(BREAKS);

export class Anchors<T> {
  /**
   * For each pair of bytes, the groups of anchors whose first three bytes can begin with it (high half) and end with
   * it (low half). One look-up a byte then rules out nearly every offset.
   */
  #pairs = new Int32Array(1 << 16);
  /** By an anchor's three units, in a table with open addressing, since a `Map` takes several times as long. */
  readonly #keys: Int32Array;
  readonly #entries: (T[] | undefined)[];
  readonly #shift: number;

  /** An anchor has three units. */
  constructor(entries: [anchor: string, entry: T][]) {
    this.#shift = Math.clz32(entries.length + 1) - 3;
    this.#keys = new Int32Array(2 ** (32 - this.#shift));
    this.#entries = Array(this.#keys.length).fill(undefined);
    entries.forEach(([anchor, entry], index) => {
      const key = anchor.charCodeAt(0) << 16 | anchor.charCodeAt(1) << 8 | anchor.charCodeAt(2);
      const slot = this.#slotOf(key);
      if (!this.#entries[slot]) this.#admit(anchor, 1 << index % GROUPS);
      this.#keys[slot] = key;
      (this.#entries[slot] ??= []).push(entry);
    });
  }

  /**
   * Visits each anchor that begins in one of the stretches, through escapes and line wraps. A visit gives the offset to
   * go on from. Returns the first offset at which more bytes could complete an anchor.
   */
  walk(
    bytes: Uint8Array,
    words: DataView,
    stretches: number[],
    whole: boolean,
    visit: (entries: T[], start: number) => number,
  ): number {
    const units = new Units(bytes, 0, whole);
    let open = bytes.length;
    for (let next = 0, at = 0; next < stretches.length; next += 2) {
      const end = stretches[next + 1];
      const readable = Math.min(end + 2, bytes.length);
      at = Math.max(at, stretches[next]);
      while ((at = nextAdmitted(bytes, words, at, readable, this.#pairs)) < end) {
        const key = plainKeyAt(bytes, at) || keyAt(units, at, this.#pairs);
        if (key === END && at < open) open = at;
        const entries = key > 0 && this.#entries[this.#slotOf(key)];
        at = entries ? visit(entries, at) : at + 1;
      }
    }
    return open;
  }

  #slotOf(key: number): number {
    const keys = this.#keys;
    let slot = Math.imul(key, 0x9e3779b1) >>> this.#shift | 0;
    while (keys[slot] !== key && keys[slot] !== 0) slot = slot + 1 & keys.length - 1;
    return slot;
  }

  #admit([a, b, c]: string, group: number): void {
    const admit = (first: string, second: string, thirds: string): void => {
      const middle = second.charCodeAt(0);
      this.#pairs[first.charCodeAt(0) << 8 | middle] |= group << GROUPS;
      for (let i = 0; i < thirds.length; i++) this.#pairs[middle << 8 | thirds.charCodeAt(i)] |= group;
    };
    const [high, low] = hexOf(a);
    const nextHigh = hexOf(b)[0];
    admit(a, b, c + BREAKS);
    admit(a, "\r", b + BREAKS);
    admit(a, "\n", b + BREAKS);
    admit(a, "\\", `nru${JSON_LETTERS[b] ?? ""}`);
    admit(a, "%", `0${nextHigh}${nextHigh.toUpperCase()}`);
    admit("%", high, low + low.toUpperCase());
    admit("%", high.toUpperCase(), low + low.toUpperCase());
    admit("\\", "u", a === "\xff" ? "0123456789abcdefABCDEF" : "0");
    if (JSON_LETTERS[a]) admit("\\", JSON_LETTERS[a], b + BREAKS);
  }
}

const hexOf = (character: string): string => character.charCodeAt(0).toString(16).padStart(2, "0");

/** The last two offsets cannot be ruled out. */
function nextAdmitted(bytes: Uint8Array, words: DataView, at: number, length: number, pairs: Int32Array): number {
  if (at + 2 >= length) return at;
  let groups = pairs[words.getUint16(at)];
  // In text that is dense with anchors, the next is too near for the wide loop to pay.
  for (const near = Math.min(at + 8, length - 2); at < near; at++) {
    const next = pairs[bytes[at + 1] << 8 | bytes[at + 2]];
    if ((groups >>> GROUPS & next) !== 0) return at;
    groups = next;
  }
  // Six offsets to a branch, from two loads.
  for (; at + 8 < length; at += 6) {
    const first = words.getInt32(at + 1), second = words.getInt32(at + 4);
    const g1 = pairs[first >>> 16], g2 = pairs[first >>> 8 & 0xffff], g3 = pairs[first & 0xffff];
    const g4 = pairs[second >>> 16], g5 = pairs[second >>> 8 & 0xffff], g6 = pairs[second & 0xffff];
    if (
      (groups >> GROUPS & g1 | g1 >> GROUPS & g2 | g2 >> GROUPS & g3 | g3 >> GROUPS & g4 | g4 >> GROUPS & g5 |
        g5 >> GROUPS & g6) & 0xffff
    ) break;
    groups = g6;
  }
  for (; at + 2 < length; at++) {
    const next = pairs[bytes[at + 1] << 8 | bytes[at + 2]];
    if ((groups >>> GROUPS & next) !== 0) break;
    groups = next;
  }
  return at;
}

/** The next three bytes as one number, or 0 unless each stands for itself. */
function plainKeyAt(bytes: Uint8Array, at: number): number {
  if (at + 2 >= bytes.length) return 0;
  const a = bytes[at], b = bytes[at + 1], c = bytes[at + 2];
  return BREAK[a] | BREAK[b] | BREAK[c] ? 0 : a << 16 | b << 8 | c;
}

/** The next three units as one number: `END` if the bytes run out, and 0 if line ends keep them apart. */
function keyAt(units: Units, at: number, pairs: Int32Array): number {
  const { bytes } = units;
  let key = 0;
  for (let count = 0, wrap = 0, last = bytes.length - 2; count < 3;) {
    let unit = at < last ? commonUnitAt(bytes, at) : -1;
    if (unit >= 0) {
      at += unit >> 8;
      unit &= 255;
    } else {
      units.at = at;
      if ((unit = units.next()) === END) return END;
      at = units.at;
    }
    if (!isLineEnd(unit)) {
      key = key << 8 | unit;
      if (++count === 2 && pairs[key] >>> GROUPS === 0) return 0;
    } else if (count === 0 || ++wrap > MAX_WRAP) return 0;
  }
  return key;
}
