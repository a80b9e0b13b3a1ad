/** Replaces each credential with its kind and length, so that a reader still knows what was sent. */
import type { Header } from "../http/message.ts";
import { AMBIGUOUS_FIELD, isSensitiveHeader, SENSITIVE_FIELD } from "./names.ts";
import type { Scanner } from "./scanner.ts";

/** A field's name must not hide a page of text: longer values are shown, and so are words past a few passphrases. */
const MAX_TOKEN_LENGTH = 2048;
const MAX_HIDDEN_PHRASES = 200;
const MIN_AMBIGUOUS_LENGTH = 16;

const NAME = `(?:${SENSITIVE_FIELD}|(?<![a-z\\d])(?<ambiguous>${AMBIGUOUS_FIELD}))`;
/** The value that follows such a name: in JSON, in JSON within a string, in a query or form, or in a multipart field. */
const FIELD = new RegExp(
  `${NAME}(?:"\\s{0,9}:\\s{0,9}"(?<json>(?:[^"\\\\]|\\\\.){1,${MAX_TOKEN_LENGTH + 1}})` +
    `|\\\\"\\s{0,9}:\\s{0,9}\\\\"(?<nested>[^"\\\\]+)|\\]?=(?<form>[^&"\\\\\\r\\n]+)|"\\r\\n\\r\\n(?<part>[^\\r]+))`,
  "gi",
);
const JWT = /\beyJ[\w-]{8,2000}\.eyJ[\w-]{8,6000}\.[\w-]{16,1400}/g;
const URL_LOGIN = /(?<=:\/\/[^\s/:@"]{0,100}:)[^\s/@"]{1,200}(?=@)/g;
const MARK = "[redacted ";

export type Finder = Pick<Scanner, "find">;

const mark = (kind: string, length: number): string => `${MARK}${kind}, ${length} characters]`;

export function isRedacted(text: string): boolean {
  return text.includes(MARK);
}

export function redactedHeaders(headers: Header[], scanner: Finder): Header[] {
  // One look at them all spares nearly every request a look at each.
  let ordinary = "";
  const shown = headers.map((header): Header => {
    const [name, value] = header;
    ordinary += `${name}\n`;
    if (value && isSensitiveHeader(name)) return [name, redactedLogin(value, scanner)];
    ordinary += `${value}\n`;
    return header;
  });
  if (redacted(ordinary, scanner) === ordinary) return shown;
  return shown.map((
    [name, value],
  ) => [redacted(name, scanner), isSensitiveHeader(name) ? value : redacted(value, scanner)]);
}

function redactedLogin(value: string, scanner: Finder): string {
  const scheme = /^(?:Bearer|Basic|Digest|token|AWS4-HMAC-SHA256) /i.exec(value)?.[0] ?? "";
  return scheme + mark(scanner.find(value)[0]?.kind ?? "credential", value.length - scheme.length);
}

/** For a URL, a body or any other text. */
export function redacted(text: string, scanner: Finder): string {
  let shown = withoutFormats(text, scanner);
  if (shown.includes("eyJ")) shown = shown.replace(JWT, (token) => mark("JWT", token.length));
  if (shown.includes("@")) shown = shown.replace(URL_LOGIN, (password) => mark("password", password.length));
  return shown.includes("=") || shown.includes('"') ? withoutFields(shown) : shown;
}

function withoutFormats(text: string, scanner: Finder): string {
  let [shown, at] = ["", 0];
  for (const { kind, start, end } of scanner.find(text)) {
    shown += text.slice(at, start) + mark(kind, end - start);
    at = end;
  }
  return shown + text.slice(at);
}

function withoutFields(text: string): string {
  let phrases = 0;
  let [shown, at] = ["", 0];
  FIELD.lastIndex = 0;
  for (let match; (match = FIELD.exec(text));) {
    const { ambiguous, json, nested, form, part } = match.groups!;
    const value = json ?? nested ?? form ?? part;
    const start = FIELD.lastIndex - value.length;
    const words = /\s|\\n/.test(value);
    const hidden = ambiguous
      ? !words && value.length >= MIN_AMBIGUOUS_LENGTH && /^[\w.~%+/=-]*\d[\w.~%+/=-]*$/.test(value.slice(0, 200))
      : !words || phrases + value.length <= MAX_HIDDEN_PHRASES;
    if (!hidden || value.length > MAX_TOKEN_LENGTH || isRedacted(value)) {
      // What is shown may hold further fields.
      FIELD.lastIndex = Math.max(start, FIELD.lastIndex - MAX_HIDDEN_PHRASES);
      continue;
    }
    if (words) phrases += value.length;
    shown += text.slice(at, start) + mark("credential", value.length);
    at = FIELD.lastIndex;
  }
  return shown + text.slice(at);
}
