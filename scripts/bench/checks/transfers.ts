/** A body far larger than memory should be passes through, however slowly the other side takes it. */
import { setTimeout as delay } from "node:timers/promises";
import { openTunnel, type Pace, requestHead, type Route } from "../client.ts";
import { HUGE_BYTES, PATHS } from "../origin.ts";
import { type Check, exactly, under } from "./check.ts";
import { peakGrowthMb } from "./usage.ts";

const SLOW_BYTES_PER_MS = 150_000;
const STALL_EVERY_BYTES = 600e6;
const STALL_MS = 1500;
const PIECE_BYTES = 1e6;

/** Returns the count of bytes that arrived. */
type Transfer = (route: Route, pace?: Pace) => Promise<number>;

export const slowDownload: Check = measured(download, slowly);
export const slowUpload: Check = measured(upload, slowly);
export const fastDownload: Check = measured(download);
export const fastUpload: Check = measured(upload);

function measured(transfer: Transfer, pacing?: () => Pace): Check {
  return async function* ({ proxy, route }) {
    const [start, cpuBefore] = [performance.now(), proxy.cpuMicros()];
    let arrived = 0;
    const growth = await peakGrowthMb(proxy, async () => arrived = await transfer(route, pacing?.()));
    yield { name: "bytes that arrived", value: arrived, target: exactly(HUGE_BYTES) };
    yield { name: "seconds", value: (performance.now() - start) / 1000 };
    yield { name: "CPU seconds", value: (proxy.cpuMicros() - cpuBefore) / 1e6 };
    yield { name: "peak growth, MB", value: growth, target: under(100) };
  };
}

function slowly(): Pace {
  const start = performance.now();
  return (bytes) => {
    const due = start + bytes / SLOW_BYTES_PER_MS + Math.floor(bytes / STALL_EVERY_BYTES) * STALL_MS;
    const early = due - performance.now();
    if (early > 2) return delay(early);
  };
}

async function download(route: Route, pace?: Pace): Promise<number> {
  using tunnel = await openTunnel(route);
  return await tunnel.exchange(requestHead(route.origin, PATHS.huge), pace);
}

async function upload(route: Route, pace?: Pace): Promise<number> {
  let arrived = 0;
  await using _sink = Deno.serve({ path: route.origin.relaySocket, onListen() {} }, async ({ body }) => {
    for await (const chunk of body!) {
      arrived += chunk.length;
      await pace?.(arrived);
    }
    return new Response("ok");
  });
  using tunnel = await openTunnel(route);
  const piece = new Uint8Array(PIECE_BYTES).fill(120);
  await tunnel.send(requestHead(route.origin, PATHS.relay, HUGE_BYTES));
  for (let left = HUGE_BYTES; left > PIECE_BYTES; left -= PIECE_BYTES) await tunnel.send(piece);
  await tunnel.exchange(piece);
  return arrived;
}
