/** Adds a change to a policy's text as new lines, so that its diff shows nothing else. */
import { isDeepStrictEqual } from "node:util";
import { isSeq, type Node, parseDocument } from "yaml";
import { changeText, type PolicyChange, withChange } from "./change.ts";

/** Where new lines cannot say it, as in a list that is written on one line, the file is written out anew. */
export function withLinesAdded(text: string, change: PolicyChange): string {
  const rewritten = withChange(text, change);
  const inserted = Object.entries(change).reduce((text, [key, entries]) => withEntries(text, key, entries), text);
  const [wanted, got] = [rewritten, inserted].map((text) => parseDocument(text, { merge: true }));
  return got.errors.length === 0 && isDeepStrictEqual(got.toJS(), wanted.toJS()) ? inserted : rewritten;
}

function withEntries(text: string, key: string, entries: unknown[]): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const ended = text === "" || text.endsWith("\n") ? text : text + newline;
  const lines = changeText({ [key]: entries }).trimEnd().split("\n").map((line) => line + newline);
  const list = parseDocument(ended).get(key, true);
  if (!isSeq(list) || list.flow) return ended + lines.join("");
  const [start] = list.range!;
  const indent = ended.slice(ended.lastIndexOf("\n", start) + 1, start);
  const end = ended.indexOf("\n", (list.items.at(-1) as Node).range![1] - 1) + 1;
  return ended.slice(0, end) + lines.slice(1).map((line) => indent + line.slice(2)).join("") + ended.slice(end);
}
