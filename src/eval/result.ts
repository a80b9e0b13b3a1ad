/** What a replay says of one request, and the slices of many. */
import type { Action, Code, Decider } from "../policy/decision.ts";
import { endpointOf } from "../request/endpoint.ts";

/** The most of a group's name that is kept. */
export const MAX_KEY_LENGTH = 500;

export const CHANGES = ["newly_allowed", "newly_denied", "newly_asked", "error"] as const;
export type Change = (typeof CHANGES)[number];

export interface Result {
  id?: string;
  method: string;
  url: string;
  /** The reference: the label, else the base's decision, else the logged one. Null where only a judge could tell. */
  original: Action | null;
  /** Null for an error, and where both policies leave the request to a judge that is not asked. */
  decision: Action | null;
  decided_by: Decider | null;
  code: Code | null;
  reason: string;
  rule?: string;
  label?: "allow" | "deny";
  change: Change | "same";
  /** Of a change, with the operation in its body. */
  endpoint?: string;
  /** Set for an error that comes from what the record lacks, and not from the judge. */
  unknown?: true;
}

export interface Slice {
  method?: string;
  /** Text that the URL holds, in either case. */
  url?: string;
  original?: Action;
  /** An error counts as changed, so that no slice of changes hides it. */
  agreement?: "same" | "changed";
  change?: Change;
  /** As the summary names it. */
  endpoint?: string;
}

export function inSlice(result: Result, { method, url, original, agreement, change, endpoint }: Slice): boolean {
  return (!method || result.method === method.toUpperCase()) &&
    (!url || result.url.toLowerCase().includes(url.toLowerCase())) &&
    (!change || result.change === change) &&
    (!endpoint || (result.endpoint ?? endpointOf(result)).slice(0, MAX_KEY_LENGTH) === endpoint) &&
    (!original || result.original === original) &&
    (!agreement || (result.change === "same") === (agreement === "same"));
}
