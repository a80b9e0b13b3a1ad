/** Finds the rules whose pattern takes a URL: an allow in its one narrow reading, a deny or an ask in any broad one. */
import { broadReadings, folded, narrowReading } from "../request/path.ts";
import { DEFAULT_PORT, type Url } from "../request/url.ts";
import { embeddedAddress } from "./addresses.ts";
import { PathTree } from "./path_tree.ts";
import { ANY_DEPTH, hostKeys, type Segment } from "./pattern.ts";
import type { Rule } from "./rules.ts";

type Index = Map<string, PathTree<Rule>>;

export class RuleIndex {
  readonly byHost = new Map<string, Rule[]>();
  #narrow: Index = new Map();
  #broad: Index = new Map();

  add(rule: Rule): void {
    const { host, segments } = rule.pattern;
    const allows = rule.action === "allow";
    const tree = (allows ? this.#narrow : this.#broad).getOrInsertComputed(host, () => new PathTree());
    if (allows) tree.add(segments ?? [{ is: "literal", text: "" }], rule);
    else for (const path of withBareRoute(segments?.flatMap(foldedSegment) ?? [ANY_DEPTH])) tree.add(path, rule);
    this.byHost.getOrInsert(host, []).push(rule);
  }

  /** `otherPaths` are those that the request asks the origin to use in place of its own. */
  placed(url: Url, otherPaths: string[]): Rule[] {
    const hosts = hostKeys(url.host);
    const restricting = this.#restricting(url, hosts, otherPaths);
    const allowing = otherPaths.length === 0 ? this.#allowing(url, hosts) : [];
    return restricting.length === 0 ? allowing : restricting.concat(allowing);
  }

  names(host: string): boolean {
    return hostKeys(host).some((key) => key !== "*" && this.#narrow.has(key));
  }

  #restricting(url: Url, hosts: string[], otherPaths: string[]): Rule[] {
    const embedded = embeddedAddress(url.host);
    const trees = treesFor(this.#broad, embedded ? [...hosts, embedded] : hosts);
    if (trees.length === 0) return [];
    const found = matches(trees, [url.path, ...otherPaths].flatMap(broadReadings));
    return (found.length > 1 ? [...new Set(found)] : found).filter(({ pattern }) =>
      (pattern.port ?? url.port) === url.port
    );
  }

  #allowing(url: Url, hosts: string[]): Rule[] {
    const trees = treesFor(this.#narrow, hosts);
    const segments = trees.length > 0 && narrowReading(url.path);
    if (!segments) return [];
    let found = matches(trees, [segments]);
    // Some origins drop `;parameters`, which must not carry a path out of a pattern such as `*.json`.
    if (url.path.includes(";")) {
      const bare = new Set(matches(trees, [segments.map((segment) => segment.split(";")[0])]));
      found = found.filter((rule) => bare.has(rule) || !rule.pattern.segments?.some(({ is }) => is === "wildcard"));
    }
    return found.filter(({ pattern }) =>
      pattern.scheme === url.scheme &&
      (pattern.port ?? DEFAULT_PORT[pattern.scheme]) === url.port &&
      (pattern.query ?? url.query) === url.query
    );
  }
}

function treesFor(index: Index, hosts: string[]): PathTree<Rule>[] {
  const trees = [];
  for (const host of hosts) {
    const tree = index.get(host);
    if (tree) trees.push(tree);
  }
  return trees;
}

function matches(trees: PathTree<Rule>[], readings: string[][]): Rule[] {
  let found: Rule[] = [];
  for (const tree of trees) for (const segments of readings) found = found.concat(tree.match(segments));
  return found;
}

/** A pattern's segment in the form that `broadReadings` gives a path's, where `%2F` is also read as a slash. */
function foldedSegment(segment: Segment): Segment[] {
  if (segment.is === "wildcard") {
    const parts = segment.pieces.map(folded).join("\0").split("/").filter(Boolean);
    return parts.map((part) => ({ is: "wildcard", pieces: part.split("\0") }));
  }
  if (segment.is !== "literal") return [segment];
  return folded(segment.text).split("/").filter(Boolean).map((text) => ({ is: "literal", text }));
}

/** An API that is documented as `/refunds.json` also answers at `/refunds`. */
function withBareRoute(segments: Segment[]): Segment[][] {
  const at = segments.findLastIndex(({ is }) => is !== "any depth");
  const last = segments[at];
  const text = last?.is === "literal" && /^(.+)\.(?:json|xml)$/.exec(last.text)?.[1];
  return text ? [segments, [...segments.slice(0, at), { is: "literal", text }]] : [segments];
}
