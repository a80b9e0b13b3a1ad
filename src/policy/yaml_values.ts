/** From a YAML document to its values, with aliases followed, and with numbers as typed where a request's are meant. */
import { type Document, isAlias, isMap, isScalar, isSeq, type Node, type Scalar, type YAMLMap } from "yaml";
import { WrittenNumber } from "../json.ts";

/** Far more than 50,000 rules hold. Aliases of aliases could otherwise fill the memory. */
const MAX_VALUES = 5_000_000;
const MAX_DEPTH = 100;

/** The keys under which a value stands for one in a request. */
const TYPED_KEYS = ["when", "headers", "body"];

export class YamlMistake extends Error {
  readonly offset: number;

  constructor(node: Node, message: string) {
    super(message);
    this.offset = node.range![0];
  }
}

/** Throws `YamlMistake`. */
export function valuesOf({ contents }: Document): unknown {
  const anchors = new Map<string, Node>();
  /** What each alias meant where it stands, since an anchor's name can be used again. */
  const targets = new Map<Node, Node | undefined>();
  const entered = new Set<Node>();
  const seen = new Set<Node>();
  let count = 0;

  /** `under` is the last of the typed keys on the way here. */
  function valueOf(node: unknown, under?: string): unknown {
    if (isAlias(node)) {
      const target = targets.getOrInsert(node, anchors.get(node.source));
      if (!target) throw new YamlMistake(node, `a value that begins with * needs quotes: "*${node.source}"`);
      if (entered.has(target)) throw new YamlMistake(node, `the alias *${node.source} stands inside what it names`);
      if (count > MAX_VALUES) throw new YamlMistake(node, "the aliases stand for more than 5,000,000 values");
      return valueOf(target, under);
    }
    if (!isScalar(node) && !isMap(node) && !isSeq(node)) return null;
    count++;
    if (node.anchor && !seen.has(node)) anchors.set(node.anchor, node), seen.add(node);
    if (isScalar(node)) return scalarOf(node, under);
    if (entered.add(node).size > MAX_DEPTH) throw new YamlMistake(node, `this is nested more than ${MAX_DEPTH} deep`);
    const value = isSeq(node) ? node.items.map((item) => valueOf(item, under)) : mappingOf(node, under);
    entered.delete(node);
    return value;
  }

  function mappingOf(map: YAMLMap, under?: string): object {
    const [own, merged]: [string, unknown][][] = [[], []];
    for (const { key, value } of map.items) {
      const name = valueOf(key, "when");
      if (typeof name !== "symbol") {
        own.push([`${name}`, valueOf(value, under ?? TYPED_KEYS.find((typed) => typed === name))]);
        continue;
      }
      for (const source of [valueOf(value, under)].flat()) {
        if (source?.constructor !== Object) throw new YamlMistake(key as Node, "<< takes a mapping, or a list of them");
        merged.unshift(...Object.entries(source));
      }
    }
    return Object.fromEntries([...merged, ...own]);
  }

  return valueOf(contents);
}

/** YAML reads `+15551234567`, `1.10` and a 19-digit id as numbers, and so as other text than was typed. */
function scalarOf({ value, source }: Scalar, under?: string): unknown {
  if (!under || String(value) === source) return value;
  if (typeof value === "number") return new WrittenNumber(source!);
  return typeof value === "boolean" && under !== "body" ? source : value;
}
