/** Reads a rule's `exact`, `prefix` or `glob` into parts that match a parsed URL. */
import { percentDecoded } from "../request/path.ts";
import { type Authority, readAuthority, type Scheme, SCHEMES } from "../request/url.ts";

export const PATTERN_KINDS = ["exact", "prefix", "glob"] as const;
export type PatternKind = (typeof PATTERN_KINDS)[number];

export type Segment =
  | { is: "literal"; text: string }
  /** The literal pieces around each `*`. */
  | { is: "wildcard"; pieces: string[] }
  | { is: "id" }
  | { is: "any depth" };

export interface Pattern extends Authority {
  scheme: Scheme;
  /** Absent where a glob names a host alone. */
  segments?: Segment[];
  /** With its question mark. Absent where any query matches. */
  query?: string;
}

export const ANY_DEPTH: Segment = { is: "any depth" };

/** A pattern or place that is written wrongly. The message says how to mend it. */
export class PatternError extends Error {}

export function readPattern(kind: PatternKind, text: string): Pattern {
  const [, name = "https", authority, path, query] = /^(?:([a-z]*):\/\/)?([^/?]*)([^?]*)(.*)$/is.exec(text)!;
  const scheme = SCHEMES.get(name.toLowerCase());
  if (!scheme) throw new PatternError("must begin with https://, http:// or the host");
  if (/[\s\\#]/.test(text)) throw new PatternError("can never match, since no request's URL holds a space, \\ or #");
  if (kind !== "glob" && /\*|\{id\}/.test(authority + path)) {
    throw new PatternError("has a wildcard, so it must be a glob");
  }
  if (kind !== "exact" && query) throw new PatternError(`has a query, but a ${kind} takes any query; use exact`);
  const place = { scheme, ...readHostPattern(authority) };
  if (kind === "glob" && !path) return place;
  const segments = path.slice(1).split("/").map((segment) => readSegment(kind, segment));
  if (kind === "exact") return { ...place, segments, query };
  if (kind === "prefix") segments.splice(path.endsWith("/") || !path ? -1 : segments.length, 1, ANY_DEPTH);
  return { ...place, segments };
}

/** A host and perhaps a port. The host keeps a leading `*.`, and `*` alone is every host. */
export function readHostPattern(text: string): Authority {
  const [, wildcard = "", rest] = /^(\*\.|\*(?=:|$))?(.*)$/s.exec(text)!;
  if (rest.includes("*")) throw new PatternError('has a * in its host, where only a leading "*." may stand');
  const authority = readAuthority(wildcard === "*" ? `any${rest}` : rest);
  if (!authority) throw new PatternError("has no valid host and port");
  return { host: wildcard === "*" ? "*" : wildcard + authority.host, port: authority.port };
}

/** The host patterns that take a host: itself, `*.` with each of its parents, and `*`. */
export function hostKeys(host: string): string[] {
  const keys = [host];
  for (let dot = host.indexOf("."); dot >= 0; dot = host.indexOf(".", dot + 1)) keys.push(`*${host.slice(dot)}`);
  keys.push("*");
  return keys;
}

/** Those of the items whose host patterns take this host. */
export function listingHost<T extends { hosts: string[] }>(items: T[], host: string): T[] {
  if (items.length === 0) return items;
  const keys = hostKeys(host);
  return items.filter(({ hosts }) => hosts.some((pattern) => keys.includes(pattern)));
}

function readSegment(kind: PatternKind, segment: string): Segment {
  const text = percentDecoded(segment);
  if (text === "." || text === "..") throw new PatternError("can never match, since it has a dot segment");
  if (kind !== "glob") return { is: "literal", text };
  if (segment === "**") return ANY_DEPTH;
  if (segment === "{id}") return { is: "id" };
  if (segment.includes("**")) throw new PatternError("has ** inside a segment; it must stand alone between slashes");
  if (/[{}]/.test(segment)) throw new PatternError("has braces, which may only stand as a whole segment {id}");
  return segment.includes("*")
    ? { is: "wildcard", pieces: segment.split("*").map(percentDecoded) }
    : { is: "literal", text };
}

/** Whether the pieces stand in the text in order, from its start to its end. It never backtracks. */
export function fitsPieces(pieces: string[], text: string): boolean {
  if (pieces.length === 1) return text === pieces[0];
  const end = text.length - pieces.at(-1)!.length;
  let at = pieces[0].length;
  if (at > end || !text.startsWith(pieces[0]) || !text.endsWith(pieces.at(-1)!)) return false;
  for (let i = 1; i < pieces.length - 1; i++) {
    const found = text.indexOf(pieces[i], at);
    at = found + pieces[i].length;
    if (found < 0 || at > end) return false;
  }
  return true;
}

/** Text from a request's path, spelled so that in a glob it matches only itself. */
export function globLiteral(text: string): string {
  return text.replace(/[*{}]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
}
