import v8 from "node:v8";
import vm from "node:vm";

let gc: (() => void) | undefined;

/** Collects this thread's whole heap. Left alone, V8 lets a gigabyte pile up, and does not count what a decoder holds. */
export function collectGarbage(): void {
  v8.setFlagsFromString("--expose-gc");
  (gc ??= vm.runInNewContext("gc"))!();
}
