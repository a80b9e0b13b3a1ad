/** The last bound on memory, for what no request is charged with: garbage, and the buffers of waiting connections. */
import { collectGarbage } from "../collect.ts";
import { PLACES } from "../server/places.ts";

const MIB = 1024 * 1024;
const CHECK_MS = 50;
const WATCHED_BYTES = 680 * MIB;
const GROWTH_BYTES = 32 * MIB;
/** What may be left on the proxy's thread after a collection. */
const LIVE_BYTES = 256 * MIB;

/** It acts on growth, since the allocator keeps what is freed, for its next use. */
export function watchMemory(warn: (text: string) => void): Disposable {
  let settled = 0;
  const timer = setInterval(() => {
    const { rss } = Deno.memoryUsage();
    settled = Math.min(settled, rss);
    if (rss < Math.max(WATCHED_BYTES, settled + GROWTH_BYTES)) return;
    collectGarbage();
    const after = Deno.memoryUsage();
    settled = after.rss;
    if (after.heapUsed + after.external < LIVE_BYTES) return;
    warn(
      `The proxy is short of memory, and cuts connections of ${PLACES.evict() || "clients that have not logged in"}.`,
    );
  }, CHECK_MS);
  Deno.unrefTimer(timer);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}
