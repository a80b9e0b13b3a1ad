/**
 * Times `decide` on requests that are made to be slow to read: `deno run -A scripts/bench/readers.ts [SEED]`. It prints
 * the slowest of each kind, and exits 1 if one is past the bound.
 */
import * as fc from "fast-check";
import {
  FRAMES,
  HEAD_BYTES,
  type Hostile,
  hostileRequests,
  inHead,
  reading,
} from "../../test/support/hostile_requests.ts";
import { table } from "./report.ts";

const FUZZED = 900;
const [FIRST_LOOK_BYTES, BODY_BYTES] = [30_000, 2_000_000];
const MAX_NANOSECONDS_A_BYTE = 1000;

/** For one decision, as the best of two runs. */
async function nanosecondsAByte(hostile: Hostile, bytes: number): Promise<number> {
  const read = reading(hostile, bytes);
  let best = Infinity;
  for (let run = 0; run < 2; run++) {
    const start = performance.now();
    const { length } = await read();
    best = Math.min(best, (performance.now() - start) / length);
  }
  return best * 1e6 / bytes;
}

async function slowestFirst(some: Hostile[], bytes: number): Promise<(Hostile & { time: number })[]> {
  const timed = [];
  for (const hostile of some) timed.push({ ...hostile, time: await nanosecondsAByte(hostile, bytes) });
  return timed.sort((a, b) => b.time - a.time);
}

const fuzzed = await fc.sample(hostileRequests, { seed: Number(Deno.args[0] ?? 1), numRuns: FUZZED });
const rows = [["Repeated in", "Bytes", "Slowest unit", "ns a byte"]];
for (const [frame, { units }] of Object.entries(FRAMES)) {
  const all = [...units.map((unit) => ({ frame, unit })), ...fuzzed.filter((hostile) => hostile.frame === frame)];
  const bytes = inHead(all[0]) ? HEAD_BYTES : BODY_BYTES;
  const [{ unit, time }] = await slowestFirst((await slowestFirst(all, FIRST_LOOK_BYTES)).slice(0, 10), bytes);
  rows.push([frame, `${bytes}`, JSON.stringify(unit), time.toFixed(0)]);
  if (time > MAX_NANOSECONDS_A_BYTE) Deno.exitCode = 1;
}
console.log(table(rows));
