/** A policy's rules, compiled once. Allow is read narrowly, and deny broadly. */
import type { BodyView } from "../request/body.ts";
import { meaningOf } from "../request/headers.ts";
import { broadReadings, folded, narrowReading, percentDecoded } from "../request/path.ts";
import { DEFAULT_PORT, type Url } from "../request/url.ts";
import type { RequestView } from "../request/view.ts";
import { embeddedAddress } from "./addresses.ts";
import { holds, readsBody, type When } from "./conditions.ts";
import { type Action, LEAK_MODES, type LeakMode, type Limit } from "./decision.ts";
import { PathTree } from "./path_tree.ts";
import { ANY_DEPTH, hostKeys, type Pattern, type Segment } from "./pattern.ts";

export interface Rule {
  action: Action;
  /** The name that the policy gives it, or else what it matches. */
  name: string;
  pattern: Pattern;
  methods?: string[];
  when?: When;
  leaks?: LeakMode;
  limit?: Limit;
  /** The file or preset that it is from, where that is not the policy's own file. */
  source?: string;
  quiet?: boolean;
}

type Index = Map<string, PathTree<Rule>>;

export class Rules {
  #narrow: Index = new Map();
  #broad: Index = new Map();

  constructor(readonly all: Rule[]) {
    for (const rule of all) {
      const { host, segments } = rule.pattern;
      const allows = rule.action === "allow";
      (allows ? this.#narrow : this.#broad).getOrInsertComputed(host, () => new PathTree()).add(
        allows ? segments ?? [{ is: "literal", text: "" }] : segments?.flatMap(foldedSegment) ?? [ANY_DEPTH],
        rule,
      );
    }
  }

  /** The rules that decide the request, all of one action, the foremost first. The body is read only if one needs it. */
  async match(request: RequestView): Promise<Rule[]> {
    const hosts = hostKeys(request.url.host);
    const overrides = overridesOf(request);
    const restricting = this.#restricting(request, hosts, overrides);
    for (const action of restricting.length > 0 ? ["deny", "ask"] : []) {
      const held = await holding(restricting.filter((rule) => rule.action === action), request);
      if (held.length > 0) return held;
    }
    const allowing = this.#allowing(request, hosts, overrides);
    const held = allowing.some((rule) => rule.when) ? await holding(allowing, request) : allowing;
    return held.length > 1 ? held.sort((a, b) => rank(b) - rank(a)) : held;
  }

  /** Whether an allow rule names this host, as one for every host does not. */
  names(host: string): boolean {
    return hostKeys(host).some((key) => key !== "*" && this.#narrow.has(key));
  }

  /** A rule that restricts anything on this host and port, and so could not be kept in a tunnel that is not read. */
  covering({ host, port }: Url): Rule | undefined {
    const hosts = [...hostKeys(host), embeddedAddress(host)];
    return this.all.find(({ action, pattern }) =>
      action !== "allow" && hosts.includes(pattern.host) && (pattern.port ?? port) === port
    );
  }

  #restricting({ method, url, websocket }: RequestView, hosts: string[], overrides: Overrides): Rule[] {
    const embedded = embeddedAddress(url.host);
    const trees = treesFor(this.#broad, embedded ? [...hosts, embedded] : hosts);
    if (trees.length === 0) return [];
    const methods = [method, ...overrides.methods, ...(websocket ? ["WEBSOCKET"] : [])];
    const readings = [url.path, ...overrides.paths].flatMap(broadReadings);
    let present: Set<string> | undefined;
    const sent = (pair: string): boolean => (present ??= new Set(parametersOf(url.query))).has(pair);
    return matches(trees, readings).filter(({ pattern, methods: listed }) =>
      (pattern.port ?? url.port) === url.port &&
      (!listed || methods.some((name) => listed.includes(name))) &&
      (!pattern.query || parametersOf(pattern.query).every(sent))
    );
  }

  #allowing({ method, url, websocket }: RequestView, hosts: string[], overrides: Overrides): Rule[] {
    const trees = treesFor(this.#narrow, hosts);
    const segments = trees.length > 0 && overrides.paths.length === 0 && narrowReading(url.path);
    if (!segments) return [];
    const methods = [websocket ? "WEBSOCKET" : method, ...overrides.methods];
    let found = matches(trees, [segments]);
    // Some origins drop `;parameters`, which must not carry a path out of a pattern such as `*.json`.
    if (url.path.includes(";")) {
      const bare = matches(trees, [segments.map((segment) => segment.split(";")[0])]);
      found = found.filter((rule) =>
        bare.includes(rule) || !rule.pattern.segments!.some(({ is }) => is === "wildcard")
      );
    }
    return found.filter(({ pattern, methods: listed }) =>
      pattern.scheme === url.scheme &&
      (pattern.port ?? DEFAULT_PORT[pattern.scheme]) === url.port &&
      (!listed || methods.every((name) => listed.includes(name))) &&
      (pattern.query ?? url.query) === url.query
    );
  }
}

async function holding(rules: Rule[], request: RequestView): Promise<Rule[]> {
  const passing = (some: Rule[], body?: BodyView): Rule[] =>
    some.filter(({ when, action }) => !when || holds(when, action !== "allow", request, body));
  const byHead = passing(rules.filter(({ when }) => !readsBody(when)));
  // Once the head has decided, only a rule that would add to the decision is worth holding the body for.
  const open = rules.filter((rule) => readsBody(rule.when) && (byHead.length === 0 || rule.leaks || rule.limit));
  return open.length === 0 ? byHead : [...byHead, ...passing(open, await request.body())];
}

/** Of several allows, the narrowest that says what to do with a leak comes first, so that their order means nothing. */
function rank({ leaks, pattern }: Rule): number {
  return leaks ? 3 * (pattern.segments?.length ?? 1) + 3 - LEAK_MODES.indexOf(leaks) : 0;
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

/** A query's parameters in one spelling. A deny needs each of its own to be sent, in any order. */
function parametersOf(query: string): string[] {
  return query.slice(1).split(/[&;]/).filter(Boolean).map((pair) =>
    folded(pair).replaceAll("+", " ").replace(/=$/, "")
  );
}

/** The methods and paths that a request asks the origin to use in place of its own. */
interface Overrides {
  methods: string[];
  paths: string[];
}

function overridesOf({ headers, url }: RequestView): Overrides {
  const overrides: Overrides = { methods: [], paths: [] };
  const addMethods = (value: string): number =>
    overrides.methods.push(...value.toUpperCase().split(",").map((name) => name.trim()));
  for (const [name, value] of headers) {
    const meaning = meaningOf(name);
    if (meaning === "method") addMethods(value);
    else if (meaning === "path") overrides.paths.push(value.replace(/^(?:\w+:\/\/[^/]*)?\/?/, "/"));
  }
  if (url.query) {
    for (const [, value] of percentDecoded(url.query).matchAll(/[?&;](?:_method|\$httpMethod)=([^&;]*)/gi)) {
      addMethods(value);
    }
  }
  return overrides;
}
