/** Reads the key material after the first line of a PEM, OpenSSH or PGP private key. */
import { END } from "./escapes.ts";
import type { Reader } from "./spelling.ts";
import type { Match } from "./token.ts";

/** A form spells a space as a plus. */
export const KEY_PREFIXES = ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"]
  .flatMap((prefix) => [prefix, prefix.replaceAll(" ", "+")]);

const MAX_KEY = 16 * 1024;
const MAX_HEADERS = 512;
const MAX_GAP = 48;
/** Keys are wrapped at 64 characters or more. */
const FULL_LINE = 60;
const CUT_LINE = 40;
const HEADER_END = /[\r\n\\"]/;
const DIGIT = /[A-Za-z\d+/=]/;
/** A line number, or the plus of a diff or of joined strings. */
const MARGIN = /^[\d+]{0,6}$/;

export function readPrivateKey(reader: Reader): Match | undefined {
  let key: Match | undefined;
  let [line, gap, start, end, inHeader] = ["", "", 0, 0, false];
  for (let count = 0;; count++) {
    const ahead = reader.ahead;
    const byte = count < (key || line.length >= CUT_LINE ? MAX_KEY : MAX_HEADERS) ? reader.read() : END;
    const character = byte === END ? "" : String.fromCharCode(byte);
    if (inHeader && byte !== END && !HEADER_END.test(character)) continue;
    inHeader = false;
    // JSON within an encoding or another string still has its line ends escaped.
    if (DIGIT.test(character) && !(!line && gap.endsWith("\\") && "nrt".includes(character))) {
      if (!line) start = ahead;
      line += character;
      end = reader.at;
      continue;
    }
    if (line.length >= (reader.exhausted ? CUT_LINE : FULL_LINE)) {
      // AWS writes the word into the keys in its documentation.
      if (!key && (new Set(line).size < 12 || line.includes("EXAMPLE"))) return;
      key = { start: key?.start ?? start, end, value: (key?.value ?? "") + line };
      gap = "";
    } else if (!MARGIN.test(line)) {
      // A short line is the last, unless it is a word after the string that held the key.
      if (key) {
        return /^\\*["'`]/.test(gap) && /^[a-z]{1,15}$/i.test(line) ? key : { ...key, end, value: key.value + line };
      }
      if (character !== ":" && character !== "-") return;
      inHeader = true;
      gap = "";
    }
    line = "";
    gap += character;
    if (byte === END || gap.length > MAX_GAP || gap.endsWith("--")) return key;
  }
}
