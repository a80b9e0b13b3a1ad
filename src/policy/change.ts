/** An addition to a policy, as plain data: it can be printed, stored, and written into a policy's file. */
import { Document, isAlias, isMap, isSeq, type Node, visit, YAMLSeq } from "yaml";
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
  logins?: { origin: string; kind: string }[];
  allow?: WrittenRule[];
}

/** As the lines of a policy. */
export function changeText(change: PolicyChange): string {
  return withChange("", change);
}

/** As YAML on one line, for a sentence. */
export function changeLine(change: PolicyChange): string {
  return new Document(change, { flow: true }).toString(YAML_STYLE).slice(1, -2);
}

/** A policy's text with the change in it, and its comments kept. */
export function withChange(text: string, change: PolicyChange): string {
  const document = parseYaml(text);
  for (const [key, entries] of Object.entries(change)) {
    append(document, key, entries.map((entry: unknown) => entryNode(document, entry)));
  }
  return document.toString(YAML_STYLE);
}

export const YAML_STYLE = { lineWidth: 0, flowCollectionPadding: false };

/** With a line for each of its keys. */
export function entryNode(document: Document, entry: unknown): Node {
  const node = document.createNode(entry, { aliasDuplicateObjects: false });
  visit(node, { Collection: (_, inner) => void (inner.flow = inner !== node) });
  return node;
}

/** A policy may give a list as one item, as an alias, through a merge, or empty. */
export function append(document: Document, key: string, nodes: Node[]): void {
  if (nodes.length === 0) return;
  if (!isMap(document.contents)) document.contents = document.createNode({});
  const written = document.get(key, true) as Node | undefined;
  // What another key has by an alias, such as `confine`'s `only`, must stay as it is.
  if (isSeq(written) && written.anchor) {
    visit(document, { Alias: (_, alias) => alias.resolve(document) === written ? withoutAnchors(written) : undefined });
  }
  let list = written;
  if (!isSeq(list)) {
    const named = isAlias(written) ? written.resolve(document) : written ?? mergedValue(document, key);
    list = new YAMLSeq();
    if (isSeq(named)) list.items = named.items.map((item) => withoutAnchors(item as Node));
    else if (named?.toJSON() != null) list.items = [written ?? withoutAnchors(named)];
    if (list.items[0] !== written) list.commentBefore = written?.comment ?? written?.commentBefore;
    document.set(key, list);
  }
  list.flow = false;
  list.items.push(...nodes);
}

function mergedValue(document: Document, key: string): Node | undefined {
  let found: Node | undefined;
  visit(document, {
    Pair(_, pair, ancestors) {
      if (`${pair.key}` === key && ancestors.length > 2) found ??= pair.value as Node;
      return typeof (pair.key as { value?: unknown })?.value === "symbol" ? undefined : visit.SKIP;
    },
  });
  return found;
}

function withoutAnchors(node: Node): Node {
  const copy = node.clone() as Node;
  visit(copy, { Value: (_, inner) => void (inner.anchor = undefined) });
  return copy;
}
