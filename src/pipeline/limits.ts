/** The limits of a policy, and of the rules that matched. */
import { type Decision, denial, type Limit } from "../policy/decision.ts";
import type { Context } from "./context.ts";

const limitsOf = ({ limits = [] }: Decision, { policy, charged }: Context): Limit[] =>
  charged ? [] : policy.limit ? [...limits, policy.limit] : limits;

const keyOf = ({ key }: Limit, { policy }: Context): string => `${policy.agent}: ${key}`;

/** The denial by the limit that has the longest wait, if any has one. */
export function overLimit(decided: Decision, context: Context): Decision | undefined {
  let refusal: Decision | undefined;
  for (const limit of limitsOf(decided, context)) {
    const retry_after = context.services.limits.wait(keyOf(limit, context), limit);
    if (retry_after <= (refusal?.retry_after ?? 0)) continue;
    refusal = denial("limit", `The request is over the limit of ${limit.name}.`, { status: 429, retry_after });
  }
  return refusal;
}

/** Counts the request against each limit, once; or against none, if one of them refuses it. */
export function chargeLimits(decided: Decision, context: Context): Decision | undefined {
  const limits = limitsOf(decided, context);
  if (limits.length === 0) return undefined;
  const refusal = overLimit(decided, context);
  if (refusal) return refusal;
  for (const key of new Set(limits.map((limit) => keyOf(limit, context)))) context.services.limits.add(key);
  context.charged = true;
}
