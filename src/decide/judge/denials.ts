/** Keeps a job from rewording a request until the judge gives in. */
import { type Decision, denial, type Limit } from "../../policy/decision.ts";
import { RateLimit } from "../../rate_limit.ts";
import { MAX_WAITING, QueueFull } from "./queue.ts";

/** Whose denials count together, and how many they may be. */
export interface DenialAllowance {
  key: string;
  limit: Limit;
}

interface Line {
  asking: number;
  waiting: Set<() => void>;
}

/** A model that refuses, or denies in prose, gives no verdict, and can be worn down all the same. An outage passes. */
const isRefusal = ({ decision, code, retry_after }: Decision): boolean =>
  decision === "deny" && (code === "judge" || (code === "no_verdict" && retry_after === undefined));

export class DenialLimit {
  #denials = new RateLimit();
  #lines = new Map<string, Line>();

  /** The denial of every request, while the allowance is used up. */
  refusal({ key, limit }: DenialAllowance): Decision | undefined {
    const retry_after = this.#denials.wait(key, limit);
    if (retry_after === 0) return undefined;
    const reason = `The judge is not asked any more, since the limit of ${limit.name} is reached (judge_denials).`;
    return denial("too_many_denials", reason, { retry_after });
  }

  /** Any call may end in a denial, so no more are under way than the allowance has left. The others wait. */
  async count(allowance: DenialAllowance, signal: AbortSignal, ask: () => Promise<Decision>): Promise<Decision> {
    signal.throwIfAborted();
    const line = this.#lines.getOrInsertComputed(allowance.key, () => ({ asking: 0, waiting: new Set() }));
    if (line.waiting.size >= MAX_WAITING) throw new QueueFull();
    await new Promise<void>((resolve, reject) => {
      line.waiting.add(resolve);
      signal.addEventListener("abort", () => line.waiting.delete(resolve) && reject(signal.reason));
      this.#admit(line, allowance);
    });
    try {
      const decision = this.refusal(allowance) ?? await ask();
      if (isRefusal(decision)) this.#denials.add(allowance.key);
      return decision;
    } finally {
      line.asking--;
      this.#admit(line, allowance);
    }
  }

  #admit(line: Line, { key, limit }: DenialAllowance): void {
    const hasRoom = (): boolean => line.asking < limit.limit && this.#denials.wait(key, limit, line.asking + 1) === 0;
    for (const next of line.waiting) {
      if (line.asking > 0 && !hasRoom()) return;
      line.waiting.delete(next);
      line.asking++;
      next();
    }
    if (line.asking === 0) this.#lines.delete(key);
  }
}
