/** A check puts one load on a fresh crabtrap, and yields figures. To add one, add an entry to `CHECKS` in main.ts. */
import type { Crabtrap, Variation } from "../peers/crabtrap.ts";
import { median } from "../scenarios.ts";

export interface Check {
  /** `another` starts one more, on the same core. */
  (crabtrap: Crabtrap, another: (variation: Variation) => Promise<Crabtrap>): AsyncIterable<Figure>;
  variation?: Variation;
}

export interface Figure {
  name: string;
  value: number;
  /** Absent where the figure only informs. */
  target?: Target;
}

export interface Target {
  text: string;
  met(value: number): boolean;
}

export const under = (limit: number): Target => ({ text: `under ${shown(limit)}`, met: (value) => value < limit });
export const atLeast = (limit: number): Target => ({
  text: `at least ${shown(limit)}`,
  met: (value) => value >= limit,
});
export const exactly = (wanted: number): Target => ({ text: shown(wanted), met: (value) => value === wanted });

export function shown(value: number): string {
  return value.toLocaleString("en-US", { maximumFractionDigits: value < 10 ? 2 : 1 });
}

export function* compared(name: string, [straight, proxied]: number[]): Iterable<Figure> {
  yield { name: `${name}, direct`, value: straight };
  yield { name: `${name}, proxied`, value: proxied };
}

/** The median time of each step, in milliseconds. They take turns, so that a busy moment slows them alike. */
export async function medianMs(rounds: number, steps: ((round: number) => Promise<unknown>)[]): Promise<number[]> {
  const times: number[][] = steps.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, step] of steps.entries()) {
      const start = performance.now();
      await step(round);
      times[index].push(performance.now() - start);
    }
  }
  return times.map(median);
}

/** Does `step` for each index below `count`, with `width` of them under way at a time. */
export async function inParallel(
  count: number,
  width: number,
  step: (index: number) => Promise<unknown>,
): Promise<void> {
  let next = 0;
  await Promise.all(Array.from({ length: width }, async () => {
    while (next < count) await step(next++);
  }));
}
