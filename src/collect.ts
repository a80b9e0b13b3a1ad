/** Giving memory back, which neither V8 nor the allocator does soon enough under a flood. */
import v8 from "node:v8";
import vm from "node:vm";

const ALLOCATOR = {
  malloc_trim: { parameters: ["usize"], result: "i32", nonblocking: true },
  mallopt: { parameters: ["i32", "i32"], result: "i32" },
} as const;
const [M_TRIM_THRESHOLD, M_MMAP_THRESHOLD] = [-1, -3];
const KEPT_BYTES = 8 * 1024 * 1024;

let gc: (() => void) | undefined;
let libc: Deno.DynamicLibrary<typeof ALLOCATOR> | undefined;

const allocator = () => Deno.build.os === "linux" ? (libc ??= Deno.dlopen("libc.so.6", ALLOCATOR)).symbols : undefined;

/** Collects this thread's whole heap. Left alone, V8 lets a gigabyte pile up, and does not count what a decoder holds. */
export function collectGarbage(): void {
  v8.setFlagsFromString("--expose-gc");
  (gc ??= vm.runInNewContext("gc"))!();
}

/** Starts a collection of this thread's whole heap that goes on beside its work, for which the runtime has no call. */
export function beginCollecting(): void {
  // V8 counts a buffer as soon as it is made. This one's pages are never touched, and it is given up at once.
  new ArrayBuffer(512 * 1024 * 1024).transfer(0);
}

/** Returns freed buffers to the system. glibc keeps them, in one arena for each thread. */
export async function trimAllocator(): Promise<void> {
  await allocator()?.malloc_trim(0n);
}

/** Once it has seen large buffers, glibc keeps up to 64 MiB at the end of each arena, which no trim returns. */
export function limitAllocator(): void {
  allocator()?.mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
  allocator()?.mallopt(M_MMAP_THRESHOLD, KEPT_BYTES / 2);
}
