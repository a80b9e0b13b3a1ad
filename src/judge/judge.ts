/** Asks a model about a request that no rule decides. Without a verdict there is no request. */
import { z } from "zod";
import { type Model, ModelError } from "../llm/model.ts";
import { type Decision, denial, TRY_AGAIN } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import type { RequestView } from "../request/view.ts";
import { evidence } from "./evidence.ts";
import PROMPT from "./prompt.md" with { type: "text" };

const DEADLINE_MS = 30_000;
const verdictSchema = z.object({ reason: z.string(), decision: z.enum(["ALLOW", "DENY"]) });

export class Judge {
  constructor(readonly model: Model) {}

  async decide(request: RequestView, policy: Policy): Promise<Decision> {
    const shown = evidence(request.shown, (await request.body()).text);
    const started = performance.now();
    try {
      const prompt = PROMPT.replace("{{instructions}}", () => policy.instructions!);
      const answer = await this.model.ask(prompt, shown, verdictSchema, AbortSignal.timeout(DEADLINE_MS));
      return {
        decision: answer.value.decision === "ALLOW" ? "allow" : "deny",
        decided_by: "judge",
        reason: answer.value.reason,
        judge: {
          model: this.model.name,
          prompt_tokens: answer.promptTokens,
          completion_tokens: answer.completionTokens,
          duration_ms: Math.round(performance.now() - started),
          cached: false,
        },
      };
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      return denial(
        "fallback",
        `The judge gave no verdict: ${error.message}.`,
        error.outage ? TRY_AGAIN : {},
      );
    }
  }
}
