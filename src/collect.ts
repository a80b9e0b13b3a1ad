/** Giving memory back, which neither V8 nor the allocator does soon enough under a flood. */
import v8 from "node:v8";
import vm from "node:vm";

const MALLOC_TRIM = { malloc_trim: { parameters: ["usize"], result: "i32", nonblocking: true } } as const;

let gc: (() => void) | undefined;
let libc: Deno.DynamicLibrary<typeof MALLOC_TRIM> | undefined;

/** Collects this thread's whole heap. Left alone, V8 lets a gigabyte pile up, and does not count what a decoder holds. */
export function collectGarbage(): void {
  v8.setFlagsFromString("--expose-gc");
  (gc ??= vm.runInNewContext("gc"))!();
}

/** Returns freed buffers to the system. glibc keeps them, in one arena for each thread. */
export async function trimAllocator(): Promise<void> {
  if (Deno.build.os === "linux") await (libc ??= Deno.dlopen("libc.so.6", MALLOC_TRIM)).symbols.malloc_trim(0n);
}
