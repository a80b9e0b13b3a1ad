/** Undoes the escapes that could hide words from a reader. Those that carry structure stay, so the text means the same. */
import { replaced } from "../replaced.ts";
import { withSpaces } from "./form.ts";
import { ESCAPE } from "./path.ts";

/** Escapes that would turn into a URL's or a form's own punctuation or into a control, and bytes that are no UTF-8. */
const KEPT = /^%(?:2[356bf]|3[bdf]|5c|0[0-8bcef]|1[\da-f]|7f|[89a-f].)$/i;

export function withoutPercentEscapes(text: string): string {
  return text.includes("%")
    ? replaced(text, ESCAPE, (escape) => KEPT.test(escape) ? escape : decodeURIComponent(escape))
    : text;
}

function withoutJsonEscapes(text: string): string {
  if (!text.includes("\\u") && !text.includes("\\/")) return text;
  return replaced(
    text,
    /\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|\\u[\da-f]{4}|\\[\\/]/gi,
    (run) => JSON.stringify(JSON.parse(`"${run.toLowerCase()}"`)).slice(1, -1),
  );
}

export function withoutEscapes(text: string, type: string): string {
  const json = /^\s*[{["]/.test(text);
  const form = /x-www-form-urlencoded/i.test(type) || /^[\w.%[\]-]+=\S*$/.test(text);
  const unescaped = form ? withoutPercentEscapes(json ? text : withSpaces(text)) : text;
  return json || form || /json|multipart/i.test(type) ? withoutJsonEscapes(unescaped) : unescaped;
}
