/** Where a Worker starts: main.ts, or in a bundle the one file that holds everything. */
export const workerEntry = import.meta.url.endsWith("/entry.ts")
  ? new URL("../../main.ts", import.meta.url).href
  : import.meta.url;
