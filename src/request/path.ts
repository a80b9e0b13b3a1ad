/** The ways in which an origin could read a path. An allow needs there to be one; a deny covers them all. */
import { replaced } from "../replaced.ts";

/** Nothing in such a path can be read in two ways, but for its letter case. */
const PLAIN = /^(?:\/(?!\.{1,2}(?:\/|$))[\w\-.~@:+,=!$&'()*]+)*\/?$/;

const TAIL = "%[89ab][\\da-f]";
/** One character in well-formed UTF-8, or else one byte. */
export const ESCAPE = new RegExp(
  `%(?:c[2-9a-f]|d[\\da-f]|(?!e0%[89]|ed%[ab])e[\\da-f]${TAIL}|(?!f0%8|f4%[9ab])f[0-4]${TAIL}${TAIL})${TAIL}|%[\\da-f]{2}`,
  "gi",
);

/** Undoes percent-encoding once. What is no escape stays, and so do bytes that are no UTF-8, as Latin-1. */
export function percentDecoded(text: string): string {
  if (!text.includes("%")) return text;
  if (!/%(?![0-7][\da-f])/i.test(text)) return decodeURIComponent(text);
  return replaced(
    text,
    ESCAPE,
    (escape) => escape.length === 3 ? String.fromCharCode(parseInt(escape.slice(1), 16)) : decodeURIComponent(escape),
  );
}

/** IIS and ASP.NET read `%u0061` as `a`. */
export function withoutUnicodeEscapes(text: string): string {
  return replaced(text, /%u[\da-f]{4}/gi, (escape) => String.fromCharCode(parseInt(escape.slice(2), 16)));
}

/** The path's decoded segments; nothing if an origin could read it as another path. */
export function narrowReading(path: string): string[] | undefined {
  const segments = path.slice(1).split("/");
  if (PLAIN.test(path)) return segments;
  const ambiguous = decodings(path).some((text, depth) => depth === MAX_DECODINGS || AMBIGUOUS.test(text));
  return ambiguous ? undefined : segments.map(percentDecoded);
}

/** A backslash, a control, an overlong dot or slash, a dot segment, or a segment of nothing but `;parameters`. */
const AMBIGUOUS = /[\\\p{Cc}]|[ÀÁ][\x80-\xbf]|à\x80|\/(?:\.{1,2}\s*(?:[/;?#]|$)|;)/u;
const MAX_DECODINGS = 4;

/** The path as sent, then as each further server on its way might decode it. */
function decodings(path: string): string[] {
  const texts = [path];
  while (texts.length <= MAX_DECODINGS) {
    const next = withoutUnicodeEscapes(percentDecoded(texts.at(-1)!)).normalize("NFKC");
    if (next === texts.at(-1)) break;
    texts.push(next);
  }
  return texts;
}

/** A segment in the form in which deny rules compare it. */
export function folded(segment: string): string {
  return decodings(segment).at(-1)!.toLowerCase();
}

/** Every ordinary reading of the path, as folded segments, none of them empty. */
export function broadReadings(path: string): string[][] {
  const readings = spellings(path);
  return /[.%\x80-\uffff]|\/(?:[+0]|\d+[^\d/])/.test(path)
    ? readings.flatMap((segments) => [segments, ...routesOf(segments), ...withBareIds(segments)])
    : readings;
}

/** Rails and Spring send `/refunds.json` where `/refunds` goes, and PHP runs `/refund.php/x` as `/refund.php`. */
function routesOf(segments: string[]): string[][] {
  const last = segments.at(-1) ?? "";
  const dots = [...new Set([last.indexOf(".", 1), last.lastIndexOf(".")])].filter((dot) => dot > 0);
  const script = segments.findIndex((segment) => segment.endsWith(".php"));
  return [
    ...dots.map((dot) => segments.with(-1, last.slice(0, dot))),
    ...script >= 0 && script < segments.length - 1 ? [segments.slice(0, script + 1)] : [],
  ];
}

const MAX_ID_SEGMENTS = 32;

/** Rails and PHP find the record 1 at `1-bob`, `+1` and `01`. Each such segment is read so alone, and all together. */
function withBareIds(segments: string[]): string[][] {
  if (segments.length > MAX_ID_SEGMENTS) return [];
  const bare = segments.map((segment) => /^[\s+]*(\d+)/.exec(segment)?.[1].replace(/^0+(?=\d)/, "") ?? segment);
  const changed = [...bare.keys()].filter((at) => bare[at] !== segments[at]);
  return [...changed.length > 1 ? [bare] : [], ...changed.slice(0, 4).map((at) => segments.with(at, bare[at]))];
}

function spellings(path: string): string[][] {
  if (PLAIN.test(path)) return [path.toLowerCase().split("/").filter(Boolean)];
  const texts = new Set(decodings(path));
  for (const step of SERVER_HABITS) for (const text of [...texts]) texts.add(step(text));
  const foldedOnce = new Map<string, string>();
  const fold = (segment: string): string => foldedOnce.getOrInsertComputed(segment, folded);
  return [...texts].map((text) => text.split("/").filter(Boolean).map(fold));
}

/** Each is something that some servers do to a path and others do not. */
const SERVER_HABITS: ((path: string) => string)[] = [
  (path) => path.replace(/[\0?#].*/s, ""),
  (path) => path.replaceAll("\\", "/"),
  (path) => path.replace(/;[^/]*/g, ""),
  (path) => path.replace(/\/{2,}/g, "/"),
  withoutDotSegments,
];

function withoutDotSegments(path: string): string {
  const kept: string[] = [];
  for (const segment of path.split("/").slice(1)) {
    if (/^(?:\.|%2e){2}$/i.test(segment)) kept.pop();
    else if (!/^(?:\.|%2e)$/i.test(segment)) kept.push(segment);
  }
  return `/${kept.join("/")}`;
}

export const IDENTIFIER = /^(?:\d+|[\da-f]{7,64}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i;
