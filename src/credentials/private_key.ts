/** Reads the key material after the first line of a PEM, OpenSSH or PGP private key. */
import { DIGITS, isIn, PADDED_BASE64 } from "./alphabets.ts";
import { END, isLineEnd } from "./escapes.ts";
import { MAX_CREDENTIAL, type Reader } from "./reader.ts";
import type { Match } from "./token.ts";

/** A form spells a space as a plus. */
export const KEY_PREFIXES = ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"]
  .flatMap((prefix) => [prefix, prefix.replaceAll(" ", "+")]);

const MAX_HEADERS = 512;
const MAX_GAP = 48;
/** Keys are wrapped at 64 characters or more. */
const FULL_LINE = 60;
const CUT_LINE = 40;
const MAX_MARGIN = 6;
const [QUOTE, PLUS, DASH, COLON, BACKSLASH, LETTER_N, LETTER_R, LETTER_T] = [...'"+-:\\nrt'].map((text) =>
  text.charCodeAt(0)
);

export function readPrivateKey(reader: Reader, at: number): Match | undefined {
  let key: Match | undefined;
  for (let gap = 0; at < (key ? MAX_CREDENTIAL : MAX_HEADERS) && gap <= MAX_GAP; at++, gap++) {
    const from = pastEscape(reader, at);
    at = reader.run(PADDED_BASE64, from, MAX_CREDENTIAL);
    if (at - from >= (reader.exhausted ? CUT_LINE : FULL_LINE)) {
      if (!key && isMadeToBeShown(reader.text(from, at))) return undefined;
      key = { from: key?.from ?? from, to: at };
      gap = 0;
    } else if (!isMargin(reader, from, at)) {
      // A short line is the last, unless it is a word after the string that held the key.
      if (key) {
        return /^\\*["'`][^]*?(?<![^\W_])[a-z]{1,15}$/i.test(reader.text(key.to, at))
          ? key
          : { from: key.from, to: at };
      }
      if (reader.byte(at) !== COLON && reader.byte(at) !== DASH) return undefined;
      at = endOfHeader(reader, at);
      gap = 0;
    }
    if (reader.byte(at) === END || endsArmour(reader, at)) break;
  }
  return key;
}

/** JSON within an encoding or another string still has its line ends escaped. */
function pastEscape(reader: Reader, at: number): number {
  const byte = reader.byte(at);
  return reader.byte(at - 1) === BACKSLASH && (byte === LETTER_N || byte === LETTER_R || byte === LETTER_T)
    ? at + 1
    : at;
}

/** Nothing, a line number, or the plus of a diff or of joined strings. */
function isMargin(reader: Reader, from: number, to: number): boolean {
  if (to - from > MAX_MARGIN) return false;
  while (from < to && (isIn(DIGITS, reader.byte(from)) || reader.byte(from) === PLUS)) from++;
  return from === to;
}

function endOfHeader(reader: Reader, at: number): number {
  for (; at < MAX_HEADERS && !endsArmour(reader, at); at++) {
    const byte = reader.byte(at);
    if (byte === END || isLineEnd(byte) || byte === BACKSLASH || byte === QUOTE) break;
  }
  return at;
}

const endsArmour = (reader: Reader, at: number): boolean => reader.byte(at) === DASH && reader.byte(at + 1) === DASH;

/** AWS writes the word into the keys in its documentation. */
function isMadeToBeShown(line: string): boolean {
  const seen = new Set<string>();
  for (let at = 0; at < line.length && seen.size < 12; at++) seen.add(line[at]);
  return seen.size < 12 || line.includes("EXAMPLE");
}
