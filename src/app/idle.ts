/** Gives memory back once work is over. Left alone, V8 takes a minute to do so, and the allocator never does. */
import process from "node:process";
import { collectGarbage, trimAllocator } from "../collect.ts";

const CHECK_MS = 4000;
/** Less CPU time than this between two checks is idleness: timers alone take about a quarter of it. */
const IDLE_MS = 150;

/** Each thread calls it for its own heap. It collects once after each busy stretch, when nobody waits. */
export function shrinkWhenIdle(): void {
  let [spentMs, worked] = [0, true];
  Deno.unrefTimer(setInterval(async () => {
    const idle = cpuMs() - spentMs < IDLE_MS;
    if (idle && worked) {
      collectGarbage();
      await trimAllocator().catch(() => {});
    }
    [spentMs, worked] = [cpuMs(), !idle];
  }, CHECK_MS));
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
