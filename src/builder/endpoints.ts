/** Groups paths into endpoints. A segment becomes `*` only where new values keep appearing. */
import { isIdentifier } from "../request/endpoint.ts";
import type { Operation } from "../request/operation.ts";
import type { Url } from "../request/url.ts";
import { namesCall } from "../request/verbs.ts";
import { Queries } from "./queries.ts";
import type { Kind } from "./shape.ts";
import type { Family, Path } from "./survey.ts";
import { namesOwner } from "./vocabulary.ts";

const MIN_VALUES = 12;
/** The share of a segment's values that must be new in the later half of its traffic. */
const MIN_LATE_SHARE = 0.12;
/** A late value with more requests than this is a fixed set's next member, reached in its turn. */
const MAX_REQUESTS_OF_NEW = 3;
const MIN_CALL_SHARE = 0.25;

export interface Endpoint {
  url: Url;
  method: string;
  glob: string;
  queries: Queries;
  operation?: Operation;
  kind: Kind;
  count: number;
  samples: string[];
  /** Why it can have no rule, whatever a model says. */
  barred?: string;
}

export function endpointsOf({ url, method, operation, kind, paths }: Family): Endpoint[] {
  const split = (group: Path[], glob: string[]): Endpoint[] => {
    const at = glob.length;
    if (at === group[0].segments.length) {
      const count = calls(group);
      const samples = [...new Set([0, group.length >> 1, group.length - 1])].map((index) => group[index].sample);
      const queries = Queries.of(group.map((path) => path.queries));
      return [{ url, method, operation, kind, count, samples, queries, glob: `${url.origin}/${glob.join("/")}` }];
    }
    const byValue = Map.groupBy(group, ({ segments }) => segments[at]);
    const open = [...byValue].filter(([value, [{ segments }]]) =>
      value !== "" && (!namesOwner(url.host, segments, at) || isIdentifier(value))
    );
    const values = open.map(([value]) => value);
    if (kind !== "model" && (keepsGrowing(open.map(([, some]) => some)) || isHashShard(values)) && !nameCalls(values)) {
      for (const value of values) byValue.delete(value);
      byValue.set(wildcardFor(values), open.flatMap(([, some]) => some));
    }
    return [...byValue].flatMap(([value, some]) => split(some, [...glob, value]));
  };
  return paths.size > 0 ? split([...paths.values()], []) : [];
}

/** A fixed set, however large, is all but complete by the middle of its traffic. */
function keepsGrowing(values: Path[][]): boolean {
  if (values.length < MIN_VALUES) return false;
  const firsts = values.map((paths) => paths.reduce((first, path) => Math.min(first, path.first), Infinity));
  const start = firsts.reduce((a, b) => Math.min(a, b));
  const end = values.flat().reduce((last, path) => Math.max(last, path.last), 0);
  const rare = firsts.filter((_, index) => calls(values[index]) <= MAX_REQUESTS_OF_NEW);
  const newAfter = (share: number): number => rare.filter((first) => first > start + (end - start) * share).length;
  return newAfter(0.5) >= Math.max(4, values.length * MIN_LATE_SHARE) &&
    newAfter(0.75) >= Math.max(2, values.length * MIN_LATE_SHARE / 3);
}

/** Where `getMe` and `getUpdates` stand, so can `sendMessage`. */
function nameCalls(values: string[]): boolean {
  return values.filter(namesCall).length >= values.length * MIN_CALL_SHARE;
}

/** File stores spread their files over folders that are named by one byte of a hash. */
function isHashShard(values: string[]): boolean {
  return values.length >= MIN_VALUES && values.every((value) => /^(?:[\da-f]{2}|\{id\})$/.test(value));
}

/** Keeps what all the values share: the `@` of a scope or the kind of an identifier, and a file's extension. */
function wildcardFor(values: string[]): string {
  const extension = /\.[a-z]+$/.exec(values[0])?.[0] ?? "";
  const kind = /^@|^[a-z]+_/.exec(values[0])?.[0] ?? "";
  const start = values.every((value) => value.startsWith(kind)) ? kind : "";
  return `${start}*${values.every((value) => value.endsWith(extension)) ? extension : ""}`;
}

export const calls = (some: { count: number }[]): number => some.reduce((sum, { count }) => sum + count, 0);

export function nameOf({ method, glob, operation }: Endpoint): string {
  return `${method} ${glob}${operation ? ` ${operation.name}` : ""}`;
}
