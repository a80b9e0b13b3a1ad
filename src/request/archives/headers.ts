/** The headers by which archives are found. Text is in Latin-1, one character a byte. */
import { Buffer } from "node:buffer";
import { unsearchable } from "./allowance.ts";

/** gzip; zip; tar; then the same three as base64 spells them. */
// deno-lint-ignore no-control-regex
export const SIGNATURE = /\x1f\x8b\x08|PK\x03\x04|(?<=\0)ustar[\0 ]|H4sI|UEsDB|c3Rhc(?:gAw|iAg)/g;
/** A part of each signature, from a character that is rare in text. `includes` is three times as fast as the pattern. */
const HINTS = ["\x1f\x8b\x08", "\x03\x04", "\0", "4sI", "UEsDB", "3Rhc"];
export const mayHoldSignature = (text: string): boolean => HINTS.some((hint) => text.includes(hint));
export const LONGEST_SIGNATURE = 8;
/** A tar header's signature comes this far after the name with which it starts. */
export const TAR_LEAD = 257;

const MAX_NAME_BYTES = 4096;
const [HAS_CRC, HAS_EXTRA, HAS_NAME, HAS_COMMENT, RESERVED] = [2, 4, 8, 16, 0xe0];
const [STORED, DEFLATED] = [0, 8];
/** Deflate64, bzip2, LZMA, Zstandard, xz, PPMd and AES. */
const OTHER_METHODS = [9, 12, 14, 93, 95, 98, 99];

export interface FileHeader {
  /** The offset at which the search goes on. */
  end: number;
  name?: string;
  encoding?: "deflate" | "base64";
}

/** "cut" where more text is needed, and nothing where the signature stands there by chance. Throws `UnreadableBody`. */
export function readHeader(text: string, at: number, signature: string): FileHeader | "cut" | undefined {
  const header = signature.startsWith("\x1f")
    ? gzipHeader(text, at)
    : signature.startsWith("PK")
    ? zipHeader(text, at)
    : signature.startsWith("ustar")
    ? tarHeader(text, at - TAR_LEAD)
    : { end: at + signature.length, encoding: "base64" as const };
  return header && header.end > text.length ? "cut" : header;
}

const CUT: FileHeader = { end: Infinity };

const short = (text: string, at: number): number => text.charCodeAt(at) + text.charCodeAt(at + 1) * 256 || 0;
const asName = (text: string): string => Buffer.from(text.split("\0", 1)[0], "latin1").toString();

function gzipHeader(text: string, at: number): FileHeader | undefined {
  let end = at + 10;
  if (text.length < end) return CUT;
  const flags = text.charCodeAt(at + 3);
  if (flags & RESERVED) return undefined;
  if (flags & HAS_EXTRA) end += 2 + short(text, end);
  const name = flags & HAS_NAME ? asName(text.slice(end, end + MAX_NAME_BYTES)) : undefined;
  for (const field of [HAS_NAME, HAS_COMMENT]) {
    if (!(flags & field)) continue;
    const length = text.slice(end, end + MAX_NAME_BYTES).indexOf("\0");
    if (length >= 0) end += length + 1;
    else if (text.length < end + MAX_NAME_BYTES) return CUT;
    else throw unsearchable(`it holds gzip data whose name or comment is longer than ${MAX_NAME_BYTES} bytes`);
  }
  return { end: end + (flags & HAS_CRC), name, encoding: "deflate" };
}

function zipHeader(text: string, at: number): FileHeader | undefined {
  if (text.length < at + 30) return CUT;
  const [version, flags, method, nameLength, extraLength] = [4, 6, 8, 26, 28].map((field) => short(text, at + field));
  const end = at + 30 + nameLength + extraLength;
  const readable = !(flags & 1) && (method === STORED || method === DEFLATED);
  if (readable) {
    const name = asName(text.slice(at + 30, at + 30 + Math.min(nameLength, MAX_NAME_BYTES)));
    return { end, name, encoding: method === DEFLATED ? "deflate" : undefined };
  }
  // Random bytes hold the signature once in 4 GB, and must not be refused for it.
  if ((version & 0xff) > 63 || ![STORED, DEFLATED, ...OTHER_METHODS].includes(method)) return undefined;
  throw unsearchable(`it holds a zip file that is ${flags & 1 ? "encrypted" : "not compressed with deflate"}`);
}

/** A tar file's content stands in it as it is, so the header only gives a name. */
function tarHeader(text: string, start: number): FileHeader | undefined {
  if (start < 0) return undefined;
  if (!/^[0-7 ]{6}/.test(text.slice(start + 148, start + 154))) return undefined;
  const posix = text[start + TAR_LEAD + "ustar".length] === "\0";
  const [folder, name] = [posix ? text.slice(start + 345, start + 500) : "", text.slice(start, start + 100)].map(
    asName,
  );
  return { end: start + 512, name: folder ? `${folder}/${name}` : name };
}
