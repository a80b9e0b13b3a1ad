/** A draft is a choice among the endpoints. No text of a model's becomes a pattern, so none can outrun the evidence. */
import type { WrittenRule } from "../policy/change.ts";
import { calls, type Endpoint } from "./endpoints.ts";
import type { Evidence } from "./evidence.ts";
import { Queries } from "./queries.ts";

export const FREQUENT = 2;

export interface Draft {
  /** Each with the model's reason, where the model chose it. */
  allowed: Map<Endpoint, string | undefined>;
  /** The model's. */
  instructions?: string;
}

export function firstDraft({ endpoints }: Evidence): Draft {
  const chosen = endpoints.filter(({ kind, count, barred }) =>
    !barred && (kind === "model" || (kind === "read" && count >= FREQUENT))
  );
  return { allowed: new Map(chosen.map((endpoint) => [endpoint, undefined])) };
}

export interface DraftRule {
  rule: WrittenRule & { glob: string };
  endpoints: Endpoint[];
}

/** One rule for the methods of a path, and one for the tools, fields or actions at a URL. */
export function rulesFor(chosen: Endpoint[]): DraftRule[] {
  const groups = Map.groupBy(
    chosen,
    ({ glob, kind, method, operation }) =>
      JSON.stringify([glob, kind, operation && [method, withoutLastValue(operation.when)]]),
  );
  return [...groups.values()].map((endpoints) => ({ rule: ruleFor(endpoints), endpoints }));
}

/** Without the names that were seen in its query, a rule for `?id=7` would also take `?id=7&action=delete`. */
export function ruleFor(endpoints: Endpoint[]): DraftRule["rule"] {
  const [{ glob, kind }] = endpoints;
  const methods = [...new Set(endpoints.map(({ method }) => method))].sort();
  const seen = endpoints.map(({ operation }) => operation?.when).reduce(united);
  const when: Record<string, unknown> & { query?: object } | undefined =
    Array.isArray(seen?.hosted) && seen.hosted.length === 0 ? { hosted: "none" } : seen;
  if (kind === "model") return { glob, methods, when, leaks: "mask" };
  const queries = Queries.of(endpoints.map(({ queries }) => queries));
  const query = { ...queries.pinned(calls(endpoints)), ...when?.query };
  return { glob, methods, when: { ...when, ...Object.keys(query).length > 0 && { query }, query_only: queries.names } };
}

const isMapping = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Conditions that differ in one value alone can be united, and admit no pair of values that was not seen. */
function withoutLastValue(when: unknown): unknown {
  if (!isMapping(when)) return null;
  const [key, value] = Object.entries(when).at(-1)!;
  return { ...when, [key]: withoutLastValue(value) };
}

/** Of two conditions with the same keys. */
// deno-lint-ignore no-explicit-any
function united(a: any, b: any): any {
  if (a === b) return a;
  if (!isMapping(a)) return [...new Set([a, b].flat())].sort();
  return Object.fromEntries(Object.entries(a).map(([key, value]) => [key, united(value, b[key])]));
}
