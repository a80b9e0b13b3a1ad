/** Blanks findings without changing a length, or breaking the JSON or the encoding around them. */
import type { Finding } from "./scanner.ts";

/** A key that is written as several strings keeps the punctuation between them. */
const PLAIN = /\\[^]|("[\s,:+()[\]{}]*")|[^]/g;
const ENCODED = /([\r\n]|\\[nr/]|(?:%|\\u00)0[ad])|(%|\\u00)[a-f\d]{2}|[^]/gi;

export function masked(text: string, findings: Finding[]): string {
  let [shown, at] = ["", 0];
  for (const { start, end, encoding } of findings) {
    shown += text.slice(at, start) + blanked(text.slice(start, end), encoding);
    at = end;
  }
  return shown + text.slice(at);
}

export function blanked(span: string, encoding: Finding["encoding"]): string {
  if (encoding === "plain" || encoding === "percent") {
    return span.replace(PLAIN, (unit, kept) => kept ?? "*".repeat(unit.length));
  }
  // An escaped digit stays one digit.
  const [digit, code] = encoding === "hex" ? ["0", "30"] : ["A", "41"];
  return span.replace(ENCODED, (_, kept, escape) => kept ?? (escape ? escape + code : digit));
}
