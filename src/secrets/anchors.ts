/** The quick pass: finds the few places where a credential could begin. */
import { END, isLineEnd, MAX_WRAP, table, Units } from "./escapes.ts";

const HASH_BITS = 16;
const SPECIAL = table("%\\\r\n", () => 1);

/** The multiplier's low byte is zero, so only the last three units count. */
const hash = (units: number): number => Math.imul(units, 0x3779b100) >>> (32 - HASH_BITS);

export class Anchors<T> {
  #filter = new Uint8Array(1 << HASH_BITS);
  #entries = new Map<number, T[]>();

  add(anchor: string, entry: T): void {
    const key = anchor.charCodeAt(0) << 16 | anchor.charCodeAt(1) << 8 | anchor.charCodeAt(2);
    this.#filter[hash(key)] = 1;
    this.#entries.set(key, [...this.#entries.get(key) ?? [], entry]);
  }

  /**
   * Visits each anchor, through escapes and line wraps. A visit may give the offset to go on from.
   * Returns the offset from which an anchor could still be completed by more bytes.
   */
  walk(
    bytes: Uint8Array,
    at: number,
    whole: boolean,
    visit: (entries: T[], start: number) => number | undefined,
  ): number {
    const units = new Units(bytes, at, whole);
    // The last three units, and where the two before the newest begin.
    let [last, first, second, wrap] = [0, at, at, 0];
    while (at < bytes.length) {
      const third = at;
      let unit = bytes[at++];
      if (SPECIAL[unit] > 0) {
        units.at = third;
        unit = units.next();
        if (unit === END) break;
        at = units.at;
        if (isLineEnd(unit)) {
          if (++wrap > MAX_WRAP) {
            last = 0;
            first = second = at;
          }
          continue;
        }
      }
      wrap = 0;
      last = last << 8 | unit;
      if (this.#filter[hash(last)] !== 0) {
        const entries = this.#entries.get(last & 0xffffff);
        const next = entries && visit(entries, first);
        if (next !== undefined) {
          last = 0;
          first = second = at = next;
          continue;
        }
      }
      first = second;
      second = third;
    }
    return first;
  }
}
