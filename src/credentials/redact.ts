/** Replaces each credential's value, and nothing around it, with its kind and length. */
import type { Header } from "../http/message.ts";
import { Memo } from "../memo.ts";
import { base64Texts, MAX_BASE64_DEPTH, spelledOut } from "./base64_text.ts";
import { MAX_SPANS, type Span, withMarks } from "./marks.ts";
import { isLoginHeader, isSensitiveHeader } from "./names.ts";
import type { Scanner } from "./scanner.ts";
import { cookieSpans, randomWords, settingSpans } from "./settings.ts";
import { shapeSpans } from "./shapes.ts";
import { isCredential } from "./values.ts";

export { isRedacted } from "./marks.ts";

/** Fewer cannot hold both a name and its value. */
const MIN_BASE64_DIGITS = 16;

export type Finder = Pick<Scanner, "find"> & Partial<Pick<Scanner, "known">>;

type Memos = Record<"texts" | "logins" | "openings", Memo>;

/** A scanner's `known` is replaced when it changes, and what was remembered goes with it. */
const memos = new WeakMap<object, Memos>();
const newMemos = (): Memos => ({ texts: new Memo(8192), logins: new Memo(8192), openings: new Memo(20_000) });
export const memosOf = (scanner: Finder): Memos => memos.getOrInsertComputed(scanner.known ?? scanner, newMemos);

/** For a URL, a body or any other text. */
export function redacted(text: string, scanner: Finder): string {
  return memosOf(scanner).texts.of(text, () => redactedAfresh(text, scanner));
}

export function redactedAfresh(text: string, scanner: Finder, depth: number = MAX_BASE64_DEPTH): string {
  const spans = spansIn(text, scanner, depth);
  return spans.length === 0 ? text : withMarks(text, spans);
}

/** In no order, and they may overlap. */
export function spansIn(text: string, scanner: Finder, depth: number = MAX_BASE64_DEPTH): Span[] {
  const spans = settingSpans(text).concat(shapeSpans(text));
  const limit = spans.length + MAX_SPANS;
  // Base64 with a credential in it is spelled out, so that the rest of it can still be read.
  for (const { start, end, text: plain } of depth > 0 ? base64Texts(text, MIN_BASE64_DIGITS) : []) {
    const shown = redactedAfresh(plain, scanner, depth - 1);
    if (shown !== plain) spans.push({ start, end, shown: spelledOut(shown) });
    if (spans.length > limit) break;
  }
  return spans.concat(scanner.find(text));
}

export function redactedHeaders(headers: Header[], scanner: Finder): Header[] {
  const { texts, logins } = memosOf(scanner);
  const shown = (text: string): string => texts.of(text, () => redactedAfresh(text, scanner));
  return headers.map((header) => {
    const [name, value] = header;
    return [
      shown(name),
      isSensitiveHeader(name) ? logins.of(`${name}: ${value}`, () => redactedLogin(header, scanner)) : shown(value),
    ];
  });
}

/** The header's name only says where to look: a note or a path in it is shown. */
function redactedLogin([name, value]: Header, scanner: Finder): string {
  const [, scheme = "", token] = /^([A-Za-z][\w-]{0,30} +)?(\S+)$/.exec(value) ?? [];
  const cookies = /cookie/i.test(name) ? cookieSpans(value, 0) : [];
  const isLogin = isLoginHeader(name) &&
    (!scheme || /authorization/i.test(name) || /^(?:Bearer|Basic|Token) /i.test(scheme));
  if (token && cookies.length === 0 && (isLogin || !scheme) && isCredential(token, isLogin ? "token" : "lone")) {
    return withMarks(value, [{ start: scheme.length, end: value.length, kind: scanner.find(token)[0]?.kind }]);
  }
  return withMarks(value, [...cookies, ...randomWords(value, 0), ...spansIn(value, scanner)]);
}
