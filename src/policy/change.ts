/** An addition to a policy, as plain data: it can be printed, stored, and written into a policy's file. */
import { Document, isSeq, visit, YAMLSeq } from "yaml";
import type { LeakMode } from "./decision.ts";
import { parseYaml } from "./yaml.ts";

/** An entry of `allow`, as a file spells it. */
export interface WrittenRule {
  exact?: string;
  prefix?: string;
  glob?: string;
  methods?: string[];
  when?: object;
  leaks?: LeakMode;
}

/** Each key is one of a policy's lists, and holds the entries to add to it. */
export interface PolicyChange {
  use?: (string | object)[];
  private?: string[];
  allow?: WrittenRule[];
}

/** As the lines of a policy. */
export function changeText(change: PolicyChange): string {
  return withChange("", change);
}

/** As YAML on one line, for a sentence. */
export function changeLine(change: PolicyChange): string {
  return new Document(change, { flow: true }).toString({ lineWidth: 0 }).slice(1, -2).trim();
}

/** A policy's text with the change in it, and its comments kept. */
export function withChange(text: string, change: PolicyChange): string {
  const document = parseYaml(text);
  for (const [key, entries] of Object.entries(change)) {
    const written = document.get(key, true);
    const list = isSeq(written) ? written : new YAMLSeq();
    if (list !== written && document.get(key) != null) list.add(written);
    for (const entry of entries) {
      const node = document.createNode(entry);
      visit(node, { Seq: (_, inner) => void (inner.flow = true) });
      list.add(node);
    }
    document.set(key, list);
  }
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
