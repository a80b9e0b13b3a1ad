/** Undoes the escapes that could hide words from a reader. Those that carry structure stay, so the text means the same. */
import { isUtf8 } from "node:buffer";

/** Escapes that would turn into a URL's or a form's own punctuation, or into a control. */
const STRUCTURAL = /%(?:2[356bf]|3[bdf]|5c|0[0-8bcef]|1[\da-f]|7f)/i;

export function withoutPercentEscapes(text: string): string {
  if (!text.includes("%")) return text;
  return text.replace(/%[0-7][\da-f]|(?:%[89a-f][\da-f])+/gi, (run) => {
    if (STRUCTURAL.test(run)) return run;
    return isUtf8(Uint8Array.fromHex(run.replaceAll("%", ""))) ? decodeURIComponent(run) : run;
  });
}

function withoutJsonEscapes(text: string): string {
  if (!text.includes("\\u") && !text.includes("\\/")) return text;
  return text.replace(
    /(?:\\u[\da-f]{4})+|\\[\\/]/gi,
    (run) => JSON.stringify(JSON.parse(`"${run.toLowerCase()}"`)).slice(1, -1),
  );
}

export function withoutEscapes(text: string, type: string): string {
  const json = /^\s*[{["]/.test(text);
  const form = /x-www-form-urlencoded/i.test(type) || /^[\w.%[\]-]+=\S*$/.test(text);
  const unescaped = form ? withoutPercentEscapes(json ? text : text.replaceAll("+", " ")) : text;
  return json || form || /json|multipart/i.test(type) ? withoutJsonEscapes(unescaped) : unescaped;
}
