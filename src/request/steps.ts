import { NOBODY, turn } from "../turns.ts";

/** Long work, which yields wherever it can be interrupted. */
export type Steps<T = void> = Generator<void, T>;

const TURN_MS = 2;

/** Does the work in the agent's turns on the thread. */
export async function inTurns<T>(steps: Steps<T>, agent: string = NOBODY): Promise<T> {
  for (;; await turn(agent)) {
    const end = performance.now() + TURN_MS;
    do {
      const step = steps.next();
      if (step.done) return step.value;
    } while (performance.now() < end);
  }
}
