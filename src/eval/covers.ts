/** Whether one rule matches all that another does. In doubt the answer is no, so that a widening is never missed. */
import { isDeepStrictEqual } from "node:util";
import { ANY_DEPTH, fitsPieces, hostKeys, type Segment } from "../policy/pattern.ts";
import { IDENTIFIER } from "../request/path.ts";
import type { Rule } from "../policy/rules.ts";
import { DEFAULT_PORT } from "../request/url.ts";

/** A new key of a rule fails the type check here, until `covers` or a widening has taken it into account. */
const _: Record<keyof Rule, "compared here" | "a widening of its own" | "decides nothing"> = {
  action: "compared here",
  pattern: "compared here",
  methods: "compared here",
  when: "compared here",
  leaks: "a widening of its own",
  limit: "a widening of its own",
  quiet: "a widening of its own",
  name: "decides nothing",
  source: "decides nothing",
};

/** Both are allows, or both restrict. */
export function covers(outer: Rule, inner: Rule): boolean {
  const [wide, narrow] = [outer.pattern, inner.pattern];
  const path = narrow.segments ?? wholeOf(outer);
  const allows = outer.action === "allow";
  const port = allows ? DEFAULT_PORT[wide.scheme] : undefined;
  return (wide.host === narrow.host || hostKeys(narrow.host).includes(wide.host)) &&
    (!allows || wide.scheme === narrow.scheme) &&
    (wide.port ?? port ?? narrow.port) === (narrow.port ?? port) &&
    (wide.query ?? narrow.query) === narrow.query &&
    (!outer.methods || (inner.methods?.every((method) => outer.methods!.includes(method)) ?? false)) &&
    Object.entries(outer.when ?? {}).every(([kind, wanted]) =>
      isDeepStrictEqual(wanted, inner.when?.[kind as "query"])
    ) &&
    linesUp(wide.segments ?? wholeOf(outer), path.length, (segment, at) => coversSegment(segment, path[at]));
}

/** The path of a glob that names a host alone. */
const wholeOf = ({ action }: Rule): Segment[] => [action === "allow" ? { is: "literal", text: "" } : ANY_DEPTH];

/** Whether a pattern spans a path of this length, with each of its segments on one that it `fits`. */
export function linesUp(pattern: Segment[], length: number, fits: (segment: Segment, at: number) => boolean): boolean {
  // Whether the pattern so far spans the first so many of the path's segments.
  let reached = [true, ...Array(length).fill(false)];
  for (const segment of pattern) {
    const first = reached.indexOf(true);
    if (first < 0) return false;
    reached = reached.map((_, at) =>
      segment.is === "any depth" ? at >= first : at > 0 && reached[at - 1] && fits(segment, at - 1)
    );
  }
  return reached.at(-1)!;
}

export function coversSegment(wide: Segment, narrow: Segment): boolean {
  if (wide.is === "wildcard" && narrow.is === "literal") {
    return narrow.text !== "" && !/[/;]/.test(narrow.text) && fitsPieces(wide.pieces, narrow.text);
  }
  if (wide.is === "wildcard" && narrow.is === "id") return wide.pieces.join("") === "";
  if (wide.is === "id" && narrow.is === "literal") return IDENTIFIER.test(narrow.text);
  return isDeepStrictEqual(wide, narrow);
}
