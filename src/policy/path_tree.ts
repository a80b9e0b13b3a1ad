/** Path patterns merged into one tree, so that matching costs the same for ten as for ten thousand. */
import { fitsPieces, type Segment } from "./pattern.ts";
import { IDENTIFIER } from "../request/path.ts";

interface Wildcard<T> {
  pieces: string[];
  node: PathTree<T>;
}

/** The wildcards whose first and last pieces have these lengths, by those pieces. */
interface WildcardGroup<T> {
  head: number;
  tail: number;
  byEnds: Map<string, Wildcard<T>[]>;
}

/** Counts the steps of all matches. A node notes the last that entered it, which is far cheaper than a set a step. */
let step = 0;

export class PathTree<T> {
  #values: T[] = [];
  #literals?: Map<string, PathTree<T>>;
  #wildcards?: WildcardGroup<T>[];
  #id?: PathTree<T>;
  #anyDepth?: PathTree<T>;
  /** This node stands for `**`, so it takes any segment and stays. */
  #loops: boolean;
  #enteredAt = 0;

  constructor(loops: boolean = false) {
    this.#loops = loops;
  }

  add(segments: Segment[], value: T): void {
    segments.reduce((node: PathTree<T>, segment) => node.#child(segment), this).#values.push(value);
  }

  /** The values of every pattern that matches. All patterns advance together, so none can make it backtrack. */
  match(segments: string[]): T[] {
    let nodes: PathTree<T>[] = [];
    step++;
    this.#enter(nodes);
    for (let i = 0; i < segments.length && nodes.length > 0; i++) {
      const next: PathTree<T>[] = [];
      step++;
      for (const node of nodes) node.#step(segments[i], next);
      nodes = next;
    }
    return nodes.length === 1 ? nodes[0].#values : ([] as T[]).concat(...nodes.map((node) => node.#values));
  }

  #enter(nodes: PathTree<T>[]): void {
    if (this.#enteredAt === step) return;
    this.#enteredAt = step;
    nodes.push(this);
    if (this.#anyDepth) this.#anyDepth.#enter(nodes);
  }

  #step(segment: string, next: PathTree<T>[]): void {
    const literal = this.#literals?.get(segment);
    if (literal) literal.#enter(next);
    if (this.#id && IDENTIFIER.test(segment)) this.#id.#enter(next);
    // An origin may drop an empty segment, and so read another path.
    if (this.#wildcards && segment !== "") {
      for (const { head, tail, byEnds } of this.#wildcards) {
        for (
          const { pieces, node } of byEnds.get(segment.slice(0, head) + segment.slice(segment.length - tail)) ?? []
        ) {
          if (fitsPieces(pieces, segment)) node.#enter(next);
        }
      }
    }
    if (this.#loops) this.#enter(next);
  }

  #child(segment: Segment): PathTree<T> {
    switch (segment.is) {
      case "literal":
        return (this.#literals ??= new Map()).getOrInsertComputed(segment.text, () => new PathTree());
      case "id":
        return this.#id ??= new PathTree();
      case "any depth":
        return this.#loops ? this : this.#anyDepth ??= new PathTree(true);
      case "wildcard":
        return this.#wildcard(segment.pieces);
    }
  }

  #wildcard(pieces: string[]): PathTree<T> {
    const [first, last] = [pieces[0], pieces.at(-1)!];
    const group = findOrAdd(
      this.#wildcards ??= [],
      ({ head, tail }) => head === first.length && tail === last.length,
      { head: first.length, tail: last.length, byEnds: new Map() },
    );
    return findOrAdd(
      group.byEnds.getOrInsert(first + last, []),
      (known) => JSON.stringify(known.pieces) === JSON.stringify(pieces),
      { pieces, node: new PathTree<T>() },
    ).node;
  }
}

function findOrAdd<T>(list: T[], wanted: (item: T) => boolean, fresh: T): T {
  return list.find(wanted) ?? list[list.push(fresh) - 1];
}
