/** What stands in a credential's place for a reader: its kind and length. */
import type { Header } from "../http/message.ts";

const OPENING = "[redacted ";
const MARK = /\[redacted [^\][]{1,300}, (\d{1,9}) characters\]/g;

/** Room for a large login and its cookies, and too little to carry a document past the judge. */
const MAX_HIDDEN = 8192;

/** No search goes on past this many, and from there the rest of a text is hidden as one. That is past `MAX_HIDDEN`. */
export const MAX_SPANS = 4096;

/** A part of a text that a reader must not see. */
export interface Span {
  start: number;
  end: number;
  /** A known format, where it has one. */
  kind?: string;
  /** What is shown in its place, where that is more than a mark. */
  shown?: string;
  /** What the mark must stand between. */
  quote?: string;
}

/** In a query or a form, a `&` or `;` starts another field, even inside quotes. So a mark says if it hides one. */
const WITH_SEPARATORS = " with separators";

const mark = (value: string, kind: string = "credential"): string =>
  `${OPENING}${kind}${/[&;]/.test(value) ? WITH_SEPARATORS : ""}, ${value.length} characters]`;

export const mayHideFields = (text: string): boolean => text.includes(`${WITH_SEPARATORS}, `);

export function isRedacted(text: string): boolean {
  return text.includes(OPENING);
}

/** Spans that overlap become one. */
export function withMarks(text: string, spans: Span[]): string {
  spans.sort((a, b) => a.start - b.start || b.end - a.end);
  if (spans.length >= MAX_SPANS) {
    spans.splice(MAX_SPANS - 1, Infinity, { start: spans[MAX_SPANS - 1].start, end: text.length });
  }
  let [result, at] = ["", 0];
  for (let next = 0; next < spans.length;) {
    let { start, end, kind, shown, quote = "" } = spans[next++];
    for (; spans[next]?.start < end; next++) {
      if (spans[next].end > end) [end, shown] = [spans[next].end, undefined];
      kind ??= spans[next].kind;
    }
    result += text.slice(at, start) + (shown ?? quote + mark(text.slice(start, end), kind) + quote);
    at = end;
  }
  return result + text.slice(at);
}

/** Why nobody can decide on a request as it is shown. It reads only the marks, so a record gives the same answer. */
export function whyTooHidden({ url, headers }: { url: string; headers: Header[] }, body: string): string | undefined {
  let hidden = 0;
  for (const text of [url, ...headers.flat(), body].filter(isRedacted)) {
    for (const [, length] of text.matchAll(MARK)) hidden += Number(length);
  }
  if (hidden <= MAX_HIDDEN) return undefined;
  return `${hidden} of its characters are hidden as credentials, and at most ${MAX_HIDDEN} may be`;
}
