/** Reads what follows a format's prefix, and says whether it is a credential. */
import { END } from "./escapes.ts";
import { type Format, isMadeToBeShown } from "./formats.ts";
import type { Reader } from "./spelling.ts";

export interface Match {
  start: number;
  end: number;
  value: string;
}

/** Enough to tell a credential from a dummy, and to be sure of one that is cut off. */
const OPENING = 20;
/** A prefix this short turns up by chance in random text. */
const SHORT_PREFIX = 5;
/** What stands between a name and its value. A form spells a space as a plus. */
const ASSIGNMENT = /^(?:[ \t"'`\\:=>\]]{1,24}|\+[=:]?\+?)$/;

export function readToken(reader: Reader, format: Format, prefix: string): Match | undefined {
  const { alphabet, min, max, named } = format;
  let [start, end, body] = [reader.start, reader.at, ""];
  for (let assignment = ""; body.length <= max;) {
    if (named && !body) start = reader.ahead;
    const byte = reader.read();
    if (byte === END) break;
    const character = String.fromCharCode(byte);
    if (named && !body && ASSIGNMENT.test(assignment + character)) {
      assignment += character;
      continue;
    }
    if (!alphabet.test(character) || (named && !assignment)) break;
    // A full stop after a token of fixed length ends a sentence, and a plus is a space in a form.
    if (body.length === max && (min < max || ".+".includes(character))) break;
    body += character;
    end = reader.at;
    if (body.length === Math.min(min, OPENING) && !opensWell(body, reader, format, prefix)) return;
  }
  const complete = body.length >= min || (reader.exhausted && body.length >= OPENING);
  if (!complete || body.length > max || (min === max && isMadeToBeShown(body))) return;
  return { start, end, value: named ? body : prefix + body };
}

function opensWell(body: string, reader: Reader, { opening, notAfter }: Format, prefix: string): boolean {
  if (isMadeToBeShown(body) || opening?.test(body) === false) return false;
  if (prefix.length > SHORT_PREFIX) return true;
  const before = reader.before();
  return !notAfter?.test(before) && !endsInRandomText(before, prefix);
}

/** Only an alphabet of base64 that could spell the prefix counts, so a slash before `ghp_` is a boundary. */
function endsInRandomText(before: string, prefix: string): boolean {
  const tail = before.slice(-24).replace(/%[\dA-F]{2}|\[[\d;]*[mK]/g, " ");
  if (/[A-Z][a-z\d]{0,11}$/.test(tail)) return true;
  const blob = /^[\w-]{24}$/.test(tail) || (/^[A-Za-z\d]+$/.test(prefix) && /^[A-Za-z\d+/]{24}$/.test(tail));
  return blob && tail.split(/[a-z\d][A-Z]/).length > 3;
}
