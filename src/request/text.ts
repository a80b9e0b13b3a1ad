/** Bytes as text. What counts as text is decided by the bytes, since an agent can declare any type. */
import { Buffer, isUtf8 } from "node:buffer";
import { hasNul } from "../http/slices.ts";
import { replaced } from "../replaced.ts";

/** Content is binary when more than this share of it is no text. Random bytes have about 0.55. */
const BINARY_SHARE = 0.3;
// deno-lint-ignore no-control-regex
const NOT_TEXT = /[\x01-\x08\x0b\x0e-\x1a\x1c-\x1f\x7f\ufffd]/g;
/** Random bytes hold about one run this long in a megabyte. */
const TEXT_RUN = /(?:[^\p{C}\ufffd]|[\t\r\n]){16,65536}/gu;

/** The parts after so many are shown as one. */
const MAX_PARTS_APART = 10_000;

/** An origin reads a form or JSON past any junk in it, so no field of one may be left out, however short. */
const TEXT_TYPE = /^text\/|json|xml|urlencoded|graphql|yaml/i;
const TEXT_OPENING = /^\s*(?:[{[]\s*["{[]|<[?\w]|[\w.%[\]-]{1,100}=)/;
/** So little costs nothing to show, and a short message in protobuf has no long run. */
const SMALL_BYTES = 1024;
const JUNK = /(?:(?![\t\r\n])[\p{C}\ufffd]){1,65536}/gu;

export class UnknownCharset extends Error {}

/** Whether each charset that a type names spells ASCII as ASCII, and nothing else as ASCII. */
export function hasPlainCharset(type: string): boolean {
  return !/charset\*?\s*=(?!\s*["']?(?:utf-?8|(?:us-)?ascii|iso-8859-\d+|latin-?1|windows-125\d|binary)\b)/i.test(type);
}

/** Whether text that was made here lacks some of its bytes, or has more than they say. */
export function isRewritten(text: string): boolean {
  return /\ufffd|\[binary content, |\[the same bytes | bytes, shown without their NULs\]/.test(text);
}

export function textOf(bytes: Buffer, type: string): string {
  const charset = /charset="?([^\s;"]+)/i.exec(type)?.[1].toLowerCase() ?? bomCharset(bytes);
  const plain = sniffed(bytes, type);
  if (/^(?:utf-?8|(?:us-)?ascii|binary)$/.test(charset)) return plain;
  const decoder = decoderFor(charset === "utf-16" && bytes[0] === 0xfe ? "utf-16be" : charset);
  const declared = decoder.decode(bytes);
  const utf16 = decoder.encoding.startsWith("utf-16");
  // An origin may ignore the charset, so what the bytes say without it is shown too, where that differs.
  if (utf16 && (hasNul(bytes) || !isUtf8(bytes))) {
    const runs = replaced(bytes.toString("latin1"), /[^ -~]+(?:[ -~]{1,3}[^ -~]+){0,1000}/g, () => "\n");
    return /[ -~]{4}/.test(runs) ? `${declared}\n${runs}` : declared;
  }
  return declared === plain || !isUtf8(bytes) ? declared : `${declared}\n[the same bytes as UTF-8]\n${plain}`;
}

function bomCharset(bytes: Buffer): string {
  return bytes[0] + bytes[1] === 0x1fd && bytes[0] >= 0xfe ? "utf-16" : "utf-8";
}

function decoderFor(charset: string): TextDecoder {
  try {
    return new TextDecoder(charset);
  } catch {
    throw new UnknownCharset("its charset is not a known one");
  }
}

function sniffed(bytes: Buffer, type: string): string {
  const padded = hasNul(bytes);
  if (!padded && isUtf8(bytes)) return bytes.toString();
  // Without its NULs, text in UTF-16 or in an archive is plain to see.
  const text = (padded ? withoutNuls(bytes) : bytes).toString();
  let noise = 0;
  for (NOT_TEXT.lastIndex = 0; NOT_TEXT.test(text);) noise++;
  if (noise < text.length * BINARY_SHARE) {
    return padded ? `[${bytes.length} bytes, shown without their NULs]\n${text}` : text;
  }
  const kind = /^[\w.+-]{1,60}\/[\w.+-]{1,100}/.exec(type)?.[0] ?? "no declared type";
  const whole = bytes.length <= SMALL_BYTES || TEXT_TYPE.test(type) || TEXT_OPENING.test(text);
  const runs = whole ? replaced(text, JUNK, () => "\n").trim() : text.match(TEXT_RUN)?.join("\n");
  return `[binary content, ${kind}, ${bytes.length} bytes${runs ? `, with this text in it]\n${runs}` : "]"}`;
}

function withoutNuls(bytes: Buffer): Buffer {
  const kept = Buffer.allocUnsafe(bytes.length);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) if (bytes[at] !== 0) kept[length++] = bytes[at];
  return kept.subarray(0, length);
}

/** A multipart body with each part's content as text. Nothing around the parts is dropped, as a parser would. */
export function multipartText(bytes: Buffer, boundary: string): string {
  const delimiter = `--${boundary}`;
  const pieces: string[] = [];
  for (let start = 0; start <= bytes.length;) {
    const found = pieces.length < MAX_PARTS_APART ? bytes.indexOf(delimiter, start, "latin1") : -1;
    const end = found < 0 ? bytes.length : found;
    pieces.push(partText(bytes.subarray(start, end)));
    start = end + delimiter.length;
  }
  return pieces.join(delimiter);
}

function partText(part: Buffer): string {
  const headEnd = part.indexOf("\r\n\r\n");
  if (headEnd < 0) return sniffed(part, "");
  const head = sniffed(part.subarray(0, headEnd + 4), "");
  const lineEnd = part.length >= headEnd + 6 && part.at(-2) === 13 && part.at(-1) === 10 ? "\r\n" : "";
  const content = part.subarray(headEnd + 4, part.length - lineEnd.length);
  const type = /^content-type:[ \t]*(.*)/im.exec(head)?.[1] ?? "text/plain";
  const quoted = /^content-transfer-encoding:[ \t]*quoted-printable/im.test(head);
  const unquoted = quoted ? `\n[the same bytes without their quoting]\n${textOf(withoutQuoting(content), type)}` : "";
  return head + textOf(content, type) + unquoted + lineEnd;
}

function withoutQuoting(content: Buffer): Buffer {
  const unquote = (escape: string): string =>
    escape.endsWith("\n") ? "" : String.fromCharCode(parseInt(escape.slice(1), 16));
  return Buffer.from(replaced(content.toString("latin1"), /=(?:[\da-f]{2}|\r?\n)/gi, unquote), "latin1");
}
