/** A draft is a choice among the endpoints. No text of a model's becomes a pattern, so none can outrun the evidence. */
import type { Endpoint } from "./endpoints.ts";
import type { Evidence } from "./evidence.ts";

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
  rule: { glob: string; methods: string[]; when?: object; leaks?: "mask" };
  endpoints: Endpoint[];
}

/** One rule for the methods of a path, and one for the tools or fields at a URL. */
export function rulesFor(chosen: Endpoint[]): DraftRule[] {
  const groups = Map.groupBy(
    chosen,
    ({ glob, kind, method, operation }) =>
      JSON.stringify(
        [glob, kind, operation && [method, operation.when]],
        (key, value) => LISTED.includes(key) && value !== "tools/call" ? null : value,
      ),
  );
  return [...groups.values()].map((endpoints) => {
    const [{ glob, kind }] = endpoints;
    const methods = [...new Set(endpoints.map(({ method }) => method))].sort();
    const when = endpoints.map(({ operation }) => operation?.when).reduce(united) as object | undefined;
    return { rule: { glob, methods, when, leaks: kind === "model" ? "mask" as const : undefined }, endpoints };
  });
}

/** The keys of a condition that name an operation. */
const LISTED = ["method", "params.name", "fields"];

/** Of two conditions with the same keys. */
// deno-lint-ignore no-explicit-any
function united(a: any, b: any): any {
  if (a === b) return a;
  if (typeof a === "string" || Array.isArray(a)) return [...new Set([a, b].flat())].sort();
  return Object.fromEntries(Object.keys(a).map((key) => [key, united(a[key], b[key])]));
}
