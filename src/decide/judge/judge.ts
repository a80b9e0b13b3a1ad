/** Asks a model about a request that no rule decides. It fails closed: without a verdict there is no request. */
import { BrokenCircuitError, circuitBreaker, CircuitState, ConsecutiveBreaker, handleWhen } from "cockatiel";
import * as z from "zod";
import { causeOf } from "../../errors.ts";
import { type Model, ModelError } from "../../llm/model.ts";
import { type Decision, denial, type JudgeUsage, TRY_AGAIN } from "../../policy/decision.ts";
import type { Policy } from "../../policy/policy.ts";
import { RateLimit } from "../../rate_limit.ts";
import { UnreadableBody } from "../../request/body.ts";
import { digestOf } from "../../request/digest.ts";
import type { JobFacts } from "../../request/facts.ts";
import { readableBody } from "../../request/readable.ts";
import type { RequestView } from "../../request/view.ts";
import { VerdictCache } from "./cache.ts";
import { type DenialAllowance, DenialLimit } from "./denials.ts";
import { evidence } from "./evidence.ts";
import PROMPT from "./prompt.md" with { type: "text" };
import { FairQueue } from "./queue.ts";
import TASK_PROMPT from "./task.md" with { type: "text" };

export const CALLS_AT_ONCE = 32;
const OUTAGES_TO_TRIP = 5;
const MAX_REASON_LENGTH = 1000;

const verdictSchema = z.object({ reason: z.string(), decision: z.enum(["ALLOW", "DENY"]) });
type Verdict = z.output<typeof verdictSchema>;

export interface JudgeLimits {
  /** For a whole request, queueing included. */
  deadlineMs: number;
  /** For each agent. */
  callsAMinute: number;
}

/** One request, as the calls that judge it. */
interface Case {
  agent: string;
  prompt: string;
  messages: string[];
}

export class Judge {
  #cache = new VerdictCache();
  #denials = new DenialLimit();
  #calls = new RateLimit();
  #queue = new FairQueue(CALLS_AT_ONCE);
  #breaker = circuitBreaker(handleWhen((error) => error instanceof ModelError && error.outage), {
    halfOpenAfter: TRY_AGAIN.retry_after! * 1000,
    breaker: new ConsecutiveBreaker(OUTAGES_TO_TRIP),
  });
  /** Of the request that last tried the endpoint after a trip. */
  #trial?: AbortSignal;

  constructor(readonly model: Model, readonly limits: JudgeLimits) {}

  /** Whether the breaker has tripped. */
  get down(): boolean {
    return this.#breaker.state !== CircuitState.Closed;
  }

  /** Only live traffic has an `allowance`. */
  async decide(request: RequestView, policy: Policy, allowance?: DenialAllowance): Promise<Decision> {
    const body = await request.body();
    const key = `${digestOf(request, body)} ${policy.hash} ${policy.agent} ${request.job.task}`;
    const known = (allowance && this.#denials.refusal(allowance)) ?? this.#cache.get(key);
    if (known) return known;
    const decision = await this.#cache.share(key, request.source.signal, (left) => {
      if (!body.whole) throw new UnreadableBody("it has more text than the judge reads");
      const messages = evidence(request.shown, readableBody(request, body));
      return this.#inTime({ agent: policy.agent, prompt: promptFor(policy, request.job), messages }, left, allowance);
    });
    // A shared call runs under the allowance of the job that began it.
    const borrowed = decision.code === "too_many_denials" && !(allowance && this.#denials.refusal(allowance));
    return borrowed ? await this.decide(request, policy, allowance) : decision;
  }

  /** One deadline covers every wait. */
  async #inTime(question: Case, left: AbortSignal, allowance?: DenialAllowance): Promise<Decision> {
    const { deadlineMs } = this.limits;
    const stop = new AbortController();
    left.addEventListener("abort", () => stop.abort(left.reason));
    const timer = setTimeout(() => stop.abort(new Late(`none came within ${deadlineMs / 1000} s`)), deadlineMs);
    const judge = (): Promise<Decision> => this.#judge(question, stop);
    const decision = await (allowance ? this.#denials.count(allowance, stop.signal, judge).catch(noVerdict) : judge());
    clearTimeout(timer);
    return decision;
  }

  async #judge({ agent, prompt, messages }: Case, stop: AbortController): Promise<Decision> {
    const { callsAMinute } = this.limits;
    if (callsAMinute < Infinity) {
      const retry_after = this.#calls.wait(agent, { limit: callsAMinute, windowMs: 60_000 }, messages.length);
      if (retry_after > 0) {
        return denial("limit", `This agent is over its ${callsAMinute} calls to the judge a minute.`, {
          status: 429,
          retry_after,
        });
      }
      this.#calls.add(agent, messages.length);
    }
    const started = performance.now();
    const judge: JudgeUsage = {
      model: this.model.name,
      prompt_tokens: 0,
      completion_tokens: 0,
      duration_ms: 0,
      cached: false,
    };
    const results = await Promise.allSettled(messages.map(async (message) => {
      const verdict = await this.#queue.run(
        agent,
        stop.signal,
        () => this.#ask(message, prompt, stop.signal, judge),
      );
      if (verdict.decision === "DENY") stop.abort(new Error("another part was denied"));
      return verdict;
    }));
    judge.duration_ms = Math.round(performance.now() - started);
    return { ...concluded(results), judge };
  }

  async #ask(message: string, prompt: string, signal: AbortSignal, usage: JudgeUsage): Promise<Verdict> {
    const started = performance.now();
    // The breaker would have them wait for its trial, which takes the whole deadline where the endpoint is silent.
    if (this.#breaker.state === CircuitState.HalfOpen && signal !== this.#trial) throw new BrokenCircuitError();
    const tries = this.#breaker.state === CircuitState.Open;
    return await this.#breaker.execute(async () => {
      if (tries) this.#trial = signal;
      const answer = await this.model.ask(prompt, message, verdictSchema, signal, usage).catch((error) => {
        // Time lost in the queue is no fault of the endpoint's, and an agent could cause it.
        const silent = error instanceof Late && performance.now() - started > this.limits.deadlineMs * 0.9;
        throw silent ? new ModelError(error.message, true) : error;
      });
      return answer.value;
    });
  }
}

function promptFor({ instructions }: Policy, { task }: JobFacts): string {
  const prompt = PROMPT.replace("{{instructions}}", () => instructions!);
  return task ? prompt + TASK_PROMPT.replace("{{task}}", () => JSON.stringify(task)) : prompt;
}

class Late extends Error {}

/** One DENY denies, and an allow needs every part. */
function concluded(results: PromiseSettledResult<Verdict>[]): Decision {
  const verdicts = results.flatMap((result) => result.status === "fulfilled" ? [result.value] : []);
  const denied = verdicts.find(({ decision }) => decision === "DENY");
  const failure = results.find((result) => result.status === "rejected")?.reason;
  if (denied || !failure) {
    const reason = (denied ?? verdicts[0]).reason.slice(0, MAX_REASON_LENGTH);
    return { decision: denied ? "deny" : "allow", decided_by: "judge", code: "judge", reason };
  }
  return noVerdict(failure);
}

function noVerdict(failure: unknown): Decision {
  const cause = failure instanceof BrokenCircuitError ? "its endpoint is down" : causeOf(failure).replace(/\.$/, "");
  const lasting = failure instanceof ModelError && !failure.outage;
  return denial("no_verdict", `The judge gave no verdict: ${cause}.`, lasting ? {} : TRY_AGAIN);
}
