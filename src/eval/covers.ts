/** Whether one rule matches all that another does. In doubt the answer is no, so that a widening is never missed. */
import { isDeepStrictEqual } from "node:util";
import { ANY_DEPTH, fitsPieces, hostKeys, IDENTIFIER, type Segment } from "../policy/pattern.ts";
import type { Rule } from "../policy/rules.ts";
import { DEFAULT_PORT } from "../request/url.ts";

/** Both are allows, or both restrict. */
export function covers(outer: Rule, inner: Rule): boolean {
  const [wide, narrow] = [outer.pattern, inner.pattern];
  const allows = outer.action === "allow";
  const whole: Segment[] = [allows ? { is: "literal", text: "" } : ANY_DEPTH];
  const port = allows ? DEFAULT_PORT[wide.scheme] : undefined;
  return (wide.host === narrow.host || hostKeys(narrow.host).includes(wide.host)) &&
    (!allows || wide.scheme === narrow.scheme) &&
    (wide.port ?? port ?? narrow.port) === (narrow.port ?? port) &&
    (wide.query ?? narrow.query) === narrow.query &&
    (!outer.methods || (inner.methods?.every((method) => outer.methods!.includes(method)) ?? false)) &&
    Object.entries(outer.when ?? {}).every(([kind, wanted]) =>
      isDeepStrictEqual(wanted, inner.when?.[kind as "query"])
    ) &&
    coversPath(wide.segments ?? whole, narrow.segments ?? whole);
}

function coversPath(wide: Segment[], narrow: Segment[]): boolean {
  // Whether the segments of `wide` so far cover the first so many of `narrow`.
  let reached = [true, ...narrow.map(() => false)];
  for (const segment of wide) {
    const first = reached.indexOf(true);
    if (first < 0) return false;
    reached = reached.map((_, at) =>
      segment.is === "any depth" ? at >= first : at > 0 && reached[at - 1] && coversSegment(segment, narrow[at - 1])
    );
  }
  return reached.at(-1)!;
}

function coversSegment(wide: Segment, narrow: Segment): boolean {
  if (wide.is === "wildcard" && narrow.is === "literal") {
    return narrow.text !== "" && !/[/;]/.test(narrow.text) && fitsPieces(wide.pieces, narrow.text);
  }
  if (wide.is === "wildcard" && narrow.is === "id") return wide.pieces.join("") === "";
  if (wide.is === "id" && narrow.is === "literal") return IDENTIFIER.test(narrow.text);
  return isDeepStrictEqual(wide, narrow);
}
