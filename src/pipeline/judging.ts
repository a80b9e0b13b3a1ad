import type { Judging } from "../decide/decide.ts";
import { DEFAULT_DENIALS } from "../decide/judge/denials.ts";
import type { Context } from "./context.ts";

/** Whose denials count together. */
const keyOf = ({ policy }: Context): string => policy.agent;

/** The judge as live traffic has it: under the policy's `judge_denials`. */
export function judgeFor(context: Context): Judging | undefined {
  const { judge, warn } = context.services;
  return judge && {
    async decide(request, policy) {
      const allowance = { key: keyOf(context), limit: policy.judgeDenials ?? DEFAULT_DENIALS };
      const decision = await judge.decide(request, policy, allowance);
      if (decision.code === "too_many_denials") warn(`crabtrap: ${policy.agent}: ${decision.reason}`);
      return decision;
    },
  };
}
