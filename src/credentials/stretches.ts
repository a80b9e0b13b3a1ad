/** The skip ahead: a credential is a long run of few kinds of byte, and most text has no such run. */
import { isIn, SPELLED, SPELLED_BASE64 } from "./alphabets.ts";

/** A run of this length holds four whole words of four bytes, wherever it begins. */
const MIN_RUN = 19;
const KEY_WORDS = 9;
/** How far a private key's first line, or the name of an AWS secret key, can stand before the run. */
const LOOK_BACK = 1024;

/** For each pair of bytes: 1 if both are `SPELLED`, and 2 if both are `SPELLED_BASE64`. */
const PAIRS = new Uint8Array(1 << 16);
const kindOf = (byte: number): number => (isIn(SPELLED, byte) ? 1 : 0) | (isIn(SPELLED_BASE64, byte) ? 2 : 0);
const KINDS = Uint8Array.from({ length: 128 }, (_, byte) => kindOf(byte));
for (let pair = 0; pair < 1 << 15; pair++) if (!(pair & 128)) PAIRS[pair] = KINDS[pair >> 8] & KINDS[pair & 127];

const kindAt = (words: DataView, at: number): number => {
  const word = words.getInt32(at, true);
  return PAIRS[word & 0xffff] & PAIRS[word >>> 16];
};

/** Whether every spelling of the value begins with such a run. */
export function beginsWithRun(value: string): boolean {
  return value.length >= MIN_RUN &&
    [...value.slice(0, MIN_RUN)].every((unit) => unit < "\x80" && isIn(SPELLED, unit.charCodeAt(0)));
}

/** The stretches in which a credential can begin, in order, as starts and ends by turns. */
export function stretchesOf(bytes: Uint8Array, words: DataView, from: number): number[] {
  const stretches: number[] = [];
  const add = (start: number, end: number): void => {
    while (stretches.length > 0 && stretches[stretches.length - 1] >= start) {
      stretches.pop();
      start = Math.min(start, stretches.pop()!);
    }
    stretches.push(Math.max(start, from), end);
  };
  // What is cut off by the end of the bytes may be no run yet.
  const last = bytes.length - 64;
  for (let at = from; bytes.length - from > LOOK_BACK && (at = nextRun(words, at, last)) < last;) {
    let start = at - 4;
    for (let kind, streak = 0; at < last && (kind = kindAt(words, at)) & 1; at += 4) {
      streak = kind & 2 ? streak + 1 : 0;
      if (streak === KEY_WORDS) start = Math.min(start, at - 4 * KEY_WORDS - LOOK_BACK);
    }
    add(start, at);
  }
  add(bytes.length - LOOK_BACK - 128, bytes.length);
  return stretches;
}

/** Nearly all the time of a scan is spent here, in a loop with one branch to 16 bytes. */
function nextRun(words: DataView, at: number, last: number): number {
  for (let bits = 0; at < last; at += 16) {
    bits = bits << 4 | (kindAt(words, at) & 1) << 3 | (kindAt(words, at + 4) & 1) << 2 |
      (kindAt(words, at + 8) & 1) << 1 | kindAt(words, at + 12) & 1;
    const pairs = bits & bits >> 1;
    const runs = pairs & pairs >> 2 & 15;
    if (runs !== 0) return at - 4 * (31 - Math.clz32(runs));
  }
  return last;
}
