import { LRUCache } from "lru-cache";
import type { Decision } from "../../policy/decision.ts";

export const KEPT_MS = 60 * 60_000;
const MAX_VERDICTS = 100_000;

interface SharedCall {
  decision: Promise<Decision>;
  controller: AbortController;
  waiters: number;
}

/** Keeps verdicts, denials too, so that retrying cannot roll the dice again. Identical calls in flight share one. */
export class VerdictCache {
  #kept = new LRUCache<string, Decision>({ max: MAX_VERDICTS, ttl: KEPT_MS });
  #calls = new Map<string, SharedCall>();

  get(key: string): Decision | undefined {
    return this.#kept.get(key);
  }

  /** The call is cancelled once all who wait for it have left. */
  async share(
    key: string,
    leaves: AbortSignal | undefined,
    ask: (signal: AbortSignal) => Promise<Decision>,
  ): Promise<Decision> {
    const known = this.#calls.get(key);
    const call = known && !known.controller.signal.aborted ? known : this.#start(key, ask);
    const leave = (): unknown => --call.waiters === 0 && call.controller.abort(new Error("the agent hung up"));
    call.waiters++;
    if (leaves?.aborted) leave();
    else leaves?.addEventListener("abort", leave);
    return call === known ? reused(await call.decision) : await call.decision;
  }

  #start(key: string, ask: (signal: AbortSignal) => Promise<Decision>): SharedCall {
    const controller = new AbortController();
    const decision = ask(controller.signal).then((decision) => {
      if (decision.decided_by === "judge") this.#kept.set(key, reused(decision));
      return decision;
    }).finally(() => this.#calls.get(key) === call && this.#calls.delete(key));
    const call: SharedCall = { decision, controller, waiters: 0 };
    this.#calls.set(key, call);
    return call;
  }
}

/** The same verdict, at no cost. */
function reused({ judge, ...decision }: Decision): Decision {
  return {
    ...decision,
    judge: judge && { ...judge, prompt_tokens: 0, completion_tokens: 0, duration_ms: 0, cached: true },
  };
}
