import { NO_DESCRIPTORS, outOfDescriptors } from "./descriptors.ts";

/** An import opens several files at once. */
const IMPORT_DESCRIPTORS = 16;

/** Does the work on the first call and keeps its result. A failure is not kept, so the next call tries again. */
export function lazily<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () =>
    result ??= work().catch((error) => {
      result = undefined;
      throw error;
    });
}

/** For code that a running proxy loads. Deno keeps a failed import for good, so none is tried without descriptors. */
export function lazyImport<T>(load: () => Promise<T>): () => Promise<T> {
  return lazily(() =>
    outOfDescriptors(IMPORT_DESCRIPTORS)
      ? Promise.reject(Object.assign(new Error(NO_DESCRIPTORS), { code: "EMFILE" }))
      : load()
  );
}
