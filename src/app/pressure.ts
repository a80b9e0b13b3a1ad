/** The last bound on memory, for what no request is charged with: garbage, and the buffers of waiting connections. */
import { setTimeout as sleep } from "node:timers/promises";
import { beginCollecting, limitAllocator, trimAllocator } from "../collect.ts";
import { causeOf } from "../errors.ts";
import { PLACES } from "../server/places.ts";
import { restFlood } from "../turns.ts";

const MIB = 1024 * 1024;
const CHECK_MS = 50;
const GROWTH_BYTES = 32 * MIB;
/** Past this, freed memory is returned, which holds no request up. */
const TRIM_BYTES = 400 * MIB;
/** Past this, the proxy's thread collects beside its work. */
const COLLECT_BYTES = 500 * MIB;
const COLLECT_MS = 150;
/** Past this even so, connections are cut, if that thread holds enough for it to help. */
const CUT_BYTES = 660 * MIB;
const LIVE_BYTES = 192 * MIB;

/** For a process that is the proxy's alone, since all of its memory counts. */
export function watchMemory(warn: (text: string) => void): void {
  watch(warn).catch((error) => warn(`Memory is not watched: ${causeOf(error)}.`));
}

/** It acts on growth, so that memory which is really in use costs nothing more. */
async function watch(warn: (text: string) => void): Promise<void> {
  const resident = (): number => Deno.memoryUsage().rss;
  for (let settled = 0; await sleep(CHECK_MS, true, { ref: false });) {
    const now = resident();
    settled = Math.min(settled, now);
    if (now < Math.max(TRIM_BYTES, settled + GROWTH_BYTES)) continue;
    limitAllocator();
    await trimAllocator();
    if (resident() > COLLECT_BYTES) {
      restFlood(COLLECT_MS);
      beginCollecting();
      await sleep(COLLECT_MS, true, { ref: false });
      await trimAllocator();
      const { rss, heapUsed, external } = Deno.memoryUsage();
      const cut = rss > CUT_BYTES && heapUsed + external > LIVE_BYTES ? PLACES.evict() : undefined;
      if (cut !== undefined) warn(`The proxy is short of memory, and cuts connections of ${cut || "strangers"}.`);
    }
    settled = resident();
  }
}
