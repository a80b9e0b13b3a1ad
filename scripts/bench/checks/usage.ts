/** What a process holds, from /proc. A megabyte is a million bytes. */
import { readdirSync } from "node:fs";
import type { Server } from "../processes.ts";

export const residentMb = (server: Server): number => statusMb(server, "VmRSS");
export const peakMb = (server: Server): number => statusMb(server, "VmHWM");
export const descriptors = ({ pid }: Server): number => readdirSync(`/proc/${pid}/fd`).length;

/** How far the peak of resident memory during `work` lies above what was resident before. */
export async function peakGrowthMb(server: Server, work: () => Promise<unknown>): Promise<number> {
  // This resets the kernel's own high-water mark, which misses no peak as sampling would.
  Deno.writeTextFileSync(`/proc/${server.pid}/clear_refs`, "5");
  const before = residentMb(server);
  await work();
  return statusMb(server, "VmHWM") - before;
}

function statusMb({ pid }: Server, field: string): number {
  const status = Deno.readTextFileSync(`/proc/${pid}/status`);
  return Number(status.match(`${field}:\\s*(\\d+)`)![1]) * 1024 / 1e6;
}
