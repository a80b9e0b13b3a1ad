import type { Judging } from "../decide/decide.ts";
import { spanOf } from "../request/facts.ts";
import type { Context } from "./context.ts";

/** The judge as live traffic has it: under the policy's `judge_denials`. */
export function judgeFor(context: Context): Judging | undefined {
  const { judge, warn } = context.services;
  return judge && {
    async decide(request, policy) {
      const allowance = { key: spanOf(context.job.id, context.job.state.resets), limit: policy.judgeDenials };
      const decision = await judge.decide(request, policy, allowance);
      if (decision.code === "too_many_denials") warn(`crabtrap: ${policy.agent}: ${decision.reason}`);
      return decision;
    },
  };
}

/** The judge, who is asked about a request only once for the same instructions. */
export function askedOnce(context: Context, judge?: Judging): Judging | undefined {
  const { verdict, policy: { instructionsHash } } = context;
  if (verdict && verdict.instructionsHash === instructionsHash) {
    return { decide: () => Promise.resolve(verdict.decision) };
  }
  return judge && {
    async decide(...given) {
      const decision = await judge.decide(...given);
      if (decision.judge || decision.code === "judge") context.verdict = { instructionsHash, decision };
      return decision;
    },
  };
}
