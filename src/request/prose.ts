/** Nearly all of a prompt is prose. Checking its spelling takes a third of the time that parsing it would. */
import { Buffer } from "node:buffer";
import { byteTable } from "../byte_table.ts";

const [QUOTE, BACKSLASH, SPACE, LETTER_U] = Buffer.from('"\\ u');
/** A shorter string is quicker to parse than to cut out. */
const SHORTEST = 256;
/** How far before a string its key is looked for. */
const KEY_BYTES = 32;
const KEY = /[{,]\s*"(\w+)": ?"$/;
const [ESCAPES, HEX] = [byteTable('"\\/bfnrt'), byteTable("0123456789abcdefABCDEF")];

/** The same JSON, with the long strings under these keys made empty. What is malformed stays so. */
export function withoutProse(json: Buffer, keys: Set<string>): Buffer {
  const words = new DataView(json.buffer, json.byteOffset, json.length);
  const pieces = [];
  let kept = 0;
  for (let at = 0; at < json.length;) {
    if (json[at++] !== QUOTE) continue;
    const end = closingQuote(json, words, at);
    if (end < 0) break;
    if (end - at >= SHORTEST && keys.has(KEY.exec(json.toString("latin1", Math.max(0, at - KEY_BYTES), at))?.[1]!)) {
      pieces.push(json.subarray(kept, at));
      kept = end;
    }
    at = end + 1;
  }
  return kept === 0 ? json : Buffer.concat([...pieces, json.subarray(kept)]);
}

/** -1 unless the string that has begun is spelled as JSON demands. */
function closingQuote(json: Buffer, words: DataView, at: number): number {
  for (const lastWord = json.length - 4; at < json.length; at++) {
    for (; at < lastWord; at += 4) {
      // The lowest mark is on the first of four bytes that is a control character, a quote or a backslash.
      const word = words.getInt32(at, true);
      const marks = ((word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101)) &
        ~word & 0x80808080;
      if (marks === 0) continue;
      at += (31 - Math.clz32(marks & -marks)) >> 3;
      break;
    }
    const byte = json[at];
    if (byte === QUOTE) return at;
    if (byte < SPACE) break;
    if (byte === BACKSLASH && !ESCAPES[json[++at]] && !isUnicodeEscape(json, at)) break;
  }
  return -1;
}

const isUnicodeEscape = (json: Buffer, at: number): boolean =>
  json[at] === LETTER_U && (HEX[json[at + 1]] & HEX[json[at + 2]] & HEX[json[at + 3]] & HEX[json[at + 4]]) === 1;
