/** Tells from the bytes at an anchor which credentials they may be, at a cost that does not grow with their number. */
import type { Reader } from "./reader.ts";

/** Keys that agree further than this are tried one by one. */
const MAX_DEPTH = 256;

export interface Keyed {
  /** The text that it is known to begin with. */
  key: string;
  /** The part of that which may be sent. */
  prefix: string;
}

export class PrefixTree<T extends Keyed> {
  /** Those whose keys agree this far and are not told apart further on, in the order in which they were given. */
  readonly candidates: T[];
  /** The shortest prefix that is complete here, of those that may follow. */
  readonly publicLength: number;
  readonly #bytes: number[] = [];
  readonly #branches: PrefixTree<T>[] = [];

  /** All the `items` agree in their first `depth` characters. */
  constructor(items: T[], readonly depth: number, inherited: T[] = []) {
    const isSettled = ({ key, prefix }: T): boolean =>
      key.length === depth || depth === MAX_DEPTH || (items.length === 1 && depth >= prefix.length);
    this.candidates = [...items.filter(isSettled), ...inherited];
    this.publicLength = items.reduce((least, { prefix }) => Math.min(least, prefix.length), Infinity);
    for (
      const [byte, group] of Map.groupBy(items.filter((item) => !isSettled(item)), ({ key }) => key.charCodeAt(depth))
    ) {
      this.#bytes.push(byte);
      this.#branches.push(new PrefixTree(group, depth + 1, this.candidates));
    }
  }

  /** The deepest branch that this text, which begins as all the keys do, leads to. */
  under(text: string): PrefixTree<T> {
    return this.#branches[this.#bytes.indexOf(text.charCodeAt(this.depth))]?.under(text) ?? this;
  }

  /** The deepest branch that the reader's bytes lead to. */
  follow(reader: Reader): PrefixTree<T> {
    // deno-lint-ignore no-this-alias
    for (let tree: PrefixTree<T> = this;;) {
      const bytes = tree.#bytes;
      if (bytes.length === 0) return tree;
      const byte = reader.byte(tree.depth);
      let at = 0;
      while (at < bytes.length && bytes[at] !== byte) at++;
      if (at === bytes.length) return tree;
      tree = tree.#branches[at];
    }
  }
}
