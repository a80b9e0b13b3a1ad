/** Lets the proxy's thread go first where threads share a core. Only Linux has a priority for each thread. */
import { getPriority, setPriority } from "node:os";

/** For the thread that calls it. */
export function giveWay(): void {
  if (Deno.build.os === "linux") lower(0, 10);
}

/** On one core, V8's compiler and collector would take half of it from the proxy's thread during a flood. */
export function lowerRuntimeThreads(): void {
  if (Deno.build.os !== "linux" || navigator.hardwareConcurrency > 1) return;
  for (const { name } of Deno.readDirSync("/proc/self/task")) {
    try {
      if (Deno.readTextFileSync(`/proc/self/task/${name}/comm`).startsWith("V8 ")) lower(Number(name), 5);
    } catch {
      // That thread has just ended.
    }
  }
}

const lower = (thread: number, by: number): void => setPriority(thread, Math.min(19, getPriority(thread) + by));
