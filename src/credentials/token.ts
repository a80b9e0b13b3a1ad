/** Reads what follows a format's prefix, and says whether it is a credential. It builds no string: it may run at every byte. */
import {
  ALNUM,
  ASSIGNMENT,
  BASE64,
  CAPITALS,
  DIGITS,
  isIn,
  kindsOf,
  LOWER,
  LOWER_WORDS,
  UPPER,
  UPPER_WORDS,
  URL_SAFE,
} from "./alphabets.ts";
import { HEX_DIGITS } from "./escapes.ts";
import type { Format } from "./formats.ts";
import type { Reader } from "./reader.ts";

/** Indices of the reader's bytes. */
export interface Match {
  from: number;
  to: number;
}

/** Enough to tell a credential from a dummy, and to be sure of one that is cut off. */
const OPENING = 20;
/** A prefix this short turns up by chance in random text. */
const SHORT_PREFIX = 5;
const MAX_ASSIGNMENT = 24;
const MAX_ID = 22;
const [PERCENT, PLUS, DOT, SLASH, SEMICOLON, BRACKET, LETTER_K] = [..."%+./;[K"].map((text) => text.charCodeAt(0));

export function readToken(reader: Reader, format: Format, prefix: string): Match | undefined {
  const { alphabet, min, max, bounded, named, ids } = format;
  const body = named
    ? pastAssignment(reader, prefix.length, format)
    : ids
    ? pastIds(reader, prefix.length, ids)
    : prefix.length;
  if (body < 0) return undefined;
  let to = reader.run(alphabet, body, body + max + (bounded ? 1 : 0));
  if (to - body < Math.min(min, OPENING)) return undefined;
  // A full stop after a token ends a sentence, and a plus is a space in a form.
  if (
    to > body + max
      ? reader.byte(to - 1) === DOT || reader.byte(to - 1) === PLUS
      : to > body + min && reader.byte(to - 1) === DOT
  ) to--;
  const length = to - body;
  if (length > max || length < (reader.exhausted ? Math.min(min, OPENING) : min)) return undefined;
  if (!isWords(reader, body, to) && standsAsOne(reader, format, prefix) && opensWell(reader, format, body, to)) {
    return { from: named || ids ? body : 0, to };
  }
  // No more bytes could make it one.
  reader.exhausted = false;
}

/** A form spells a space as a plus, and a value may begin with one. */
function pastAssignment(reader: Reader, from: number, { alphabet, min }: Format): number {
  const to = reader.run(ASSIGNMENT, from, from + MAX_ASSIGNMENT);
  if (to === from) return -1;
  return reader.byte(to - 1) === PLUS && reader.run(alphabet, to, to + min) < to + min ? to - 1 : to;
}

function pastIds(reader: Reader, at: number, ids: number): number {
  for (; ids > 0; ids--) {
    const end = reader.run(UPPER, at, at + MAX_ID);
    if (end === at || reader.byte(end) !== SLASH) return -1;
    at = end + 1;
  }
  return at;
}

function standsAsOne(reader: Reader, { after, notUnder }: Format, prefix: string): boolean {
  if (after) return isIn(after, reader.before(1));
  if (prefix.length > SHORT_PREFIX) return true;
  return !followsCapital(reader) && !followsRandomText(reader, prefix) && !(notUnder && isValueOf(reader, notUnder));
}

/** The capitals in `%3D` and in a terminal's `[K` do not count. */
function followsCapital(reader: Reader): boolean {
  let back = 1;
  while (back < 12 && isIn(LOWER, reader.before(back))) back++;
  const byte = reader.before(back);
  if (!isIn(CAPITALS, byte)) return false;
  if (HEX_DIGITS[byte] >= 0) return reader.before(back + 1) !== PERCENT && reader.before(back + 2) !== PERCENT;
  if (byte !== LETTER_K) return true;
  do back++; while (back < 20 && (isIn(DIGITS, reader.before(back)) || reader.before(back) === SEMICOLON));
  return reader.before(back) !== BRACKET;
}

/** Only an alphabet of base64 that could spell the prefix counts, so a slash before `ghp_` is a boundary. */
function followsRandomText(reader: Reader, prefix: string): boolean {
  let alphabets = isIn(ALNUM, prefix.charCodeAt(prefix.length - 1)) ? URL_SAFE | BASE64 : URL_SAFE;
  let changes = 0;
  for (let back = 1, later = 0; back <= 24 && alphabets !== 0; back++) {
    const kinds = kindsOf(reader.before(back));
    if (kinds & LOWER && later & CAPITALS) changes++;
    alphabets &= kinds;
    later = kinds;
  }
  return alphabets !== 0 && changes >= 3;
}

function isValueOf(reader: Reader, names: string[]): boolean {
  let back = 1;
  while (back <= 8 && !isIn(ALNUM, reader.before(back))) back++;
  if (back === 1 && reader.before(3) === PERCENT) back = 4;
  return back > 1 && names.some((name) => {
    let agreed = 0;
    while (
      agreed < name.length && (reader.before(back + agreed) | 0x20) === name.charCodeAt(name.length - 1 - agreed)
    ) agreed++;
    return agreed === name.length;
  });
}

function opensWell(reader: Reader, { opening, bounded }: Format, from: number, to: number): boolean {
  if (opening && reader.run(opening[0], from, from + opening[1]) < from + opening[1]) return false;
  return !isFiller(reader, from) && !isMarked(reader, from, bounded ? to : Math.min(to, from + OPENING));
}

/** Such as "put-your-token-here". */
function isWords(reader: Reader, from: number, end: number): boolean {
  const to = Math.min(end, from + OPENING);
  return (reader.run(LOWER_WORDS, from, to) === to || reader.run(UPPER_WORDS, from, to) === to) &&
    reader.run(ALNUM, from, to) < to;
}

/** One character eight times, or two. */
function isFiller(reader: Reader, from: number): boolean {
  let length = 2;
  while (length < 16 && reader.byte(from + length) === reader.byte(from + length - 2)) length++;
  return length >= (reader.byte(from) === reader.byte(from + 1) ? 8 : 16);
}

/** In lower case: words that say so, runs of a filler, and the keys in GitHub's, Stripe's and Google's own examples. */
const MARKS = Map.groupBy(
  ["example", "placeholder", "redacted", "xxxxxxxxxxxx", "000000000000"]
    .concat("16c7e42f292c6912", "1b4a2e77838347a7", "4ec39hqlyjwdarjt", "bqokikjovbii2hlw", "sydagmwka4jsxz-h"),
  (mark) => pairOf(mark.charCodeAt(0), mark.charCodeAt(1)),
);
const BEGINS_MARK = new Uint8Array(1 << 14);
for (const pair of MARKS.keys()) BEGINS_MARK[pair] = 1;

function pairOf(first: number, second: number): number {
  return (first | 0x20) << 7 | second | 0x20;
}

function isMarked(reader: Reader, from: number, to: number): boolean {
  for (let at = from, byte = reader.byte(at); at < to - 6; at++) {
    const pair = pairOf(byte, byte = reader.byte(at + 1));
    if (!BEGINS_MARK[pair]) continue;
    for (const mark of MARKS.get(pair)!) {
      let agreed = 2;
      while (
        agreed < mark.length && at + agreed < to && (reader.byte(at + agreed) | 0x20) === mark.charCodeAt(agreed)
      ) agreed++;
      if (agreed === mark.length) return true;
      at += agreed - 2;
      byte = reader.byte(at + 1);
    }
  }
  return false;
}
