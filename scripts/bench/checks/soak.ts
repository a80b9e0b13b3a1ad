/** Ten minutes of mixed traffic at a light, fixed pace, to show memory that is never given back. */
import { setTimeout as delay } from "node:timers/promises";
import { openTunnel, requestBytes, requestHead, type Route, type Tunnel } from "../client.ts";
import { PATHS } from "../origin.ts";
import { median } from "../scenarios.ts";
import { type Check, under } from "./check.ts";
import { residentMb } from "./usage.ts";

const SOAK_MS = 600_000;
const SAMPLE_MS = 3000;
const CLIENTS = 10;
const PER_SECOND = 500;

export const soak: Check = async function* ({ proxy, route, settle }) {
  using running = new DisposableStack();
  const resident: number[] = [];
  running.adopt(setInterval(() => resident.push(residentMb(proxy)), SAMPLE_MS), clearInterval);
  const start = performance.now();
  let sent = 0;
  await Promise.all(Array.from({ length: CLIENTS }, async () => {
    using tunnel = await openTunnel(route);
    while (performance.now() - start < SOAK_MS) {
      const index = sent++;
      await delay(Math.max(0, start + index * 1000 / PER_SECOND - performance.now()));
      await send(route, tunnel, index);
    }
  }));
  const quarter = resident.length >> 2;
  const quarters = [0, 1, 2, 3].map((at) => median(resident.slice(at * quarter, (at + 1) * quarter)));
  for (const [at, value] of quarters.entries()) yield { name: `median resident in quarter ${at + 1}, MB`, value };
  yield { name: "lasting growth, MB", value: quarters[3] - quarters[1], target: under(10) };
  // This throws unless the counts agree. One request comes before every check.
  await settle(sent + 1);
  yield { name: "requests, each with its record", value: sent };
};

/** Of each hundred: a denial, a new tunnel, two large POSTs and twenty small ones. No URL comes twice. */
async function send(route: Route, kept: Tunnel, index: number): Promise<unknown> {
  const kind = index % 100;
  if (kind === 0) return await denied(route, `${PATHS.unruled}/${index}`);
  using fresh = kind === 1 ? await openTunnel(route) : undefined;
  const bytes = kind % 50 === 2 ? 100_000 : kind % 5 === 3 ? 1000 : 0;
  const request = requestBytes(route.origin, `${bytes ? PATHS.upload : PATHS.small}?page=${index}`, bytes);
  return await (fresh ?? kept).exchange(request);
}

async function denied(route: Route, path: string): Promise<void> {
  using tunnel = await openTunnel(route);
  const answer = await tunnel.exchange(requestHead(route.origin, path)).catch((error) => error.message);
  if (!/HTTP\/1\.1 403/.test(answer)) throw new Error(`A request was not denied: ${answer}`);
}
