/** Asks the judge about each distinct request once, and no faster than it answers: waiting counts against its deadline. */
import { evidence } from "../decide/judge/evidence.ts";
import { CALLS_AT_ONCE, type Judge } from "../decide/judge/judge.ts";
import type { Decision } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { digestOf } from "../request/digest.ts";
import type { RequestView } from "../request/view.ts";

/** In an object, so that the start of a call can be awaited apart from its end. */
export interface Asked {
  verdict: Promise<Decision>;
}

export class Verdicts {
  readonly usage = { judge_calls: 0, prompt_tokens: 0, completion_tokens: 0 };
  #asked = new Map<string, Asked>();
  #running = 0;
  #wake?: () => void;

  constructor(readonly judge: Judge) {}

  /** Resolves once the call has started. Only one caller may wait here at a time. */
  async ask(request: RequestView, policy: Policy): Promise<Asked> {
    const body = await request.body();
    const key = `${digestOf(request, body)} ${policy.instructionsHash} ${request.job.task}`;
    const known = this.#asked.get(key);
    if (known) return known;
    const calls = evidence(request.shown, body.shown(request.vault.scanner)).length;
    while (this.#running > 0 && this.#running + calls > CALLS_AT_ONCE) {
      await new Promise<void>((wake) => this.#wake = wake);
    }
    this.#running += calls;
    const asked = { verdict: this.#call(request, policy, calls) };
    this.#asked.set(key, asked);
    return asked;
  }

  async #call(request: RequestView, policy: Policy, calls: number): Promise<Decision> {
    try {
      const { judge, ...verdict } = await this.judge.decide(request, policy);
      if (judge && !judge.cached) {
        this.usage.judge_calls += calls;
        this.usage.prompt_tokens += judge.prompt_tokens;
        this.usage.completion_tokens += judge.completion_tokens;
      }
      return verdict;
    } finally {
      this.#running -= calls;
      this.#wake?.();
    }
  }
}
