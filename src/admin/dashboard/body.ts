/** A request's body, laid out so that no field can hide among the others. */
import { useMemo, useState } from "preact/hooks";
import { type Child, component, h } from "./dom.ts";
import { count } from "./format.ts";
import { button, code } from "./parts.ts";

const FOLDED_PAST = 400;
const MAX_INDENT = 20;

/** Parsing and printing again would drop a repeated key and round a long number, so only white space is changed. */
function jsonLines(text: string): string[] {
  const lines = [""];
  let depth = 0;
  const indent = (): string => "  ".repeat(Math.min(depth, MAX_INDENT));
  for (const [token] of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{[]\s*[}\]]|[{}[\],:]|[^\s{}[\],:"]+/g)) {
    if (token === "}" || token === "]") {
      depth--;
      lines.push(indent());
    }
    lines[lines.length - 1] += token === ":" ? ": " : token[0] === '"' ? token : token.replace(/\s/g, "");
    if (token === "{" || token === "[") depth++;
    if (token === "{" || token === "[" || token === ",") lines.push(indent());
  }
  return lines;
}

function linesOf(text: string): string[] {
  try {
    JSON.parse(text);
    return jsonLines(text);
  } catch {
    return /^[\w.[\]%-]+=[^\n]*$/.test(text) ? text.split(/(?=&)/) : text.split("\n");
  }
}

/** A long value is folded until it is asked for, so that what follows it is in sight. */
export const body = component(({ text }: { text: string }): Child => {
  const lines = useMemo(() => linesOf(text), [text]);
  const [unfolded, setUnfolded] = useState(false);
  const drawn = useMemo(() => {
    const parts: Child[] = [""];
    for (const line of lines) {
      const hidden = unfolded || line.length < 2 * FOLDED_PAST ? 0 : line.length - FOLDED_PAST;
      parts[parts.length - 1] += hidden ? line.slice(0, FOLDED_PAST) : `${line}\n`;
      if (hidden) parts.push(button(`Show ${count(hidden)} more characters`, () => setUnfolded(true)), "\n");
    }
    return code(parts);
  }, [lines, unfolded]);
  return h("div", { class: "body" }, drawn);
});
