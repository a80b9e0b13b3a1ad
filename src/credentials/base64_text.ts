/** Finds the base64 that decodes to text, which is how mail and files travel in JSON. */
import { Buffer } from "node:buffer";
import { replaced } from "../replaced.ts";
import { BASE64_DIGITS } from "./escapes.ts";

/** A mail in base64 has attachments in base64, and one of those may be a mail. */
export const MAX_BASE64_DEPTH = 3;

const MIN_DIGITS = 8;
/** A shorter run may be a name or an id that decodes by chance. No encoder wraps shorter lines. */
const LONG_RUN = 40;
const OPENING_DIGITS = 16;
const MAX_PREFIX = 16;
const MAX_PATH = 64 * 1024;
/** Long text may have a part that is binary. */
const MAX_NOISE_SHARE = 0.3;

const DIGITS = /[\w+/-]*/y;
const ESCAPED_DIGIT = /\\\/|(?:%|\\u00)2[bf]/iy;
/** A word on the line after the last full one is no part of the run. */
const WRAP =
  /(?:\r|\\{1,2}r|%0[dD]|&#(?:13|x0?[dD]);)?(?:\n|\\{1,2}n|%0[aA]|&#(?:10|x0?[aA]);)[ \t]{0,40}(?=[\w+/-])(?!.[a-z]{2,20}(?![\w+/=%]))/y;
const PADDING = /(?:=|%3d|\\u003d){0,2}/iy;
/** The end of an escape is spelled with digits too. */
const ESCAPE_END = /(?<=\\)(?:[nrt]|u[\da-fA-F]{4})|(?<=%)[\da-fA-F]{2}/y;
// deno-lint-ignore no-control-regex
const NOISE = /[\x01-\x08\x0e-\x1a\x1c-\x1f\x7f\ufffd]+/g;

export interface Base64Text {
  start: number;
  end: number;
  text: string;
}

interface Line {
  digits: string;
  end: number;
}

export function* base64Texts(source: string, shortest: number = MIN_DIGITS): Generator<Base64Text> {
  for (let at = 0; (at = nextRun(source, at, shortest)) < source.length;) {
    const start = source[at - 1] === "\\" || source[at - 1] === "%" ? past(ESCAPE_END, source, at) : at;
    let parted = false;
    for (let digit; (digit = BASE64_DIGITS[source.charCodeAt(at)]) >= 0; at++) parted ||= digit >= 62;
    // One stray byte at its start must not hide a long text.
    const opens = opensAsText(source, start) || (at - start >= LONG_RUN && opensAsText(source, start + OPENING_DIGITS));
    const lines = opens ? linesAt(source, start) : [];
    const found = opens && (textIn(source, start, lines) ?? textIn(source, start, lines.slice(0, -1)));
    if (found) yield found;
    else if (parted && at - start <= MAX_PATH) yield* pathSegments(source, start, at);
    at = found ? found.end : Math.max(at, lines.at(-1)?.end ?? 0);
  }
}

/** The text is escaped, so that it cannot pass for the structure around it. */
export const spelledOut = (text: string): string => `[base64 of: ${JSON.stringify(text).slice(1, -1)}]`;

/**
 * For text that has been redacted, which has left no credential in its base64. A run stays beside its text where it may
 * be an id, or says more than the text does.
 */
export function withBase64AsText(source: string, depth: number = MAX_BASE64_DEPTH): string {
  let [shown, at] = ["", 0];
  for (const { start, end, text } of depth > 0 ? base64Texts(source) : []) {
    const stays = end - start < LONG_RUN || noiseIn(text) > 0;
    shown += source.slice(at, stays ? end : start) + spelledOut(withBase64AsText(text, depth - 1));
    at = end;
  }
  return shown + source.slice(at);
}

function past(sticky: RegExp, text: string, at: number): number {
  sticky.lastIndex = at;
  return sticky.test(text) ? sticky.lastIndex : at;
}

/** Reads backwards from where a run would have to reach, and so skips most of ordinary text. */
function nextRun(text: string, start: number, length: number): number {
  for (let at = start + length - 1, known = start; at < text.length;) {
    if (at < known) return start;
    if (BASE64_DIGITS[text.charCodeAt(at)] >= 0) at--;
    else {
      known = start + length;
      start = at + 1;
      at += length;
    }
  }
  return text.length;
}

/** Whether the first digits spell UTF-8 or UTF-16 without controls, which a name in source code nearly never does. */
function opensAsText(text: string, start: number): boolean {
  for (let at = start, bits = 0, count = 0, awaited = 0, last = 0; at < start + OPENING_DIGITS; at++) {
    const digit = BASE64_DIGITS[text.charCodeAt(at)];
    if (!(digit >= 0)) return at >= start + MIN_DIGITS;
    bits = bits << 6 | digit;
    if ((count += 6) < 8) continue;
    const byte = bits >> (count -= 8) & 255;
    if ((byte === 0 ? last === 0 : byte < 9) || (byte >> 6 === 2) !== awaited > 0) return false;
    awaited = awaited > 0 ? awaited - 1 : Math.max(0, Math.clz32(~byte << 24) - 1);
    last = byte;
  }
  return true;
}

function linesAt(text: string, at: number): Line[] {
  const lines = [];
  for (let digits = "";;) {
    const end = past(DIGITS, text, at);
    digits += text.slice(at, end);
    if ((at = past(ESCAPED_DIGIT, text, end)) > end) {
      digits += /b/i.test(text[at - 1]) ? "+" : "/";
      continue;
    }
    lines.push({ digits, end });
    const full = digits.length >= LONG_RUN && digits.length === lines[0].digits.length;
    if (!full || (at = past(WRAP, text, end)) === end) return lines;
    digits = "";
  }
}

const noiseIn = (text: string): number => text.length - text.replace(NOISE, "").length;

function textIn(source: string, start: number, lines: Line[]): Base64Text | undefined {
  const digits = lines.map(({ digits }) => digits).join("");
  if (digits.length < MIN_DIGITS || digits.length % 4 === 1) return undefined;
  // Without its NULs, UTF-16 reads as ASCII does.
  const text = Buffer.from(digits, "base64").toString().replaceAll("\0", "");
  const last = lines.at(-1)!;
  if (lines.length > 1 && noiseIn(text.slice(-last.digits.length)) > 0) return undefined;
  const legible = digits.length < LONG_RUN
    ? /^[\t\n\r -~]*$|^[\p{L}\s]*$/u.test(text) && /\p{L}{2}/u.test(text)
    : noiseIn(text) <= text.length * MAX_NOISE_SHARE;
  return legible ? { start, end: past(PADDING, source, last.end), text: withLettersUnescaped(text) } : undefined;
}

/** JSON's escapes would hide a word from a reader, and a name from redaction. */
function withLettersUnescaped(text: string): string {
  return replaced(
    text,
    /\\\\|\\u00(?!22|5c)[2-7][\da-f]/gi,
    (escape) => escape.length === 2 ? escape : String.fromCharCode(parseInt(escape.slice(2), 16)),
  );
}

/** The first may be a prefix, as in `base64_…`. */
function pathSegments(source: string, start: number, end: number): Base64Text[] {
  const texts: Base64Text[] = [];
  for (let at = start, from = start; at <= end; at++) {
    if (
      at < end && source[at] !== "/" &&
      (from > start || at - start > MAX_PREFIX || BASE64_DIGITS[source.charCodeAt(at)] < 62)
    ) continue;
    const tried = from > start && at - from >= OPENING_DIGITS && opensAsText(source, from);
    const found = tried && textIn(source, from, [{ digits: source.slice(from, at), end: at }]);
    if (found && noiseIn(found.text) === 0) texts.push(found);
    from = at + 1;
  }
  return texts;
}
