/** A check puts one load on a fresh crabtrap, and yields figures. To add one, add an entry to `CHECKS` in main.ts. */
import type { Crabtrap, Variation } from "../peers/crabtrap.ts";

export interface Check {
  (crabtrap: Crabtrap): AsyncIterable<Figure>;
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
export const exactly = (wanted: number): Target => ({ text: shown(wanted), met: (value) => value === wanted });

export function shown(value: number): string {
  return value.toLocaleString("en-US", { maximumFractionDigits: 1 });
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
