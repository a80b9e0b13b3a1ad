/** Preloaded into every test file, so that a wait that never ends fails its test and not the whole run. */
const timeout = 5 * 60_000;
const test = Deno.test;

Deno.test = Object.assign(
  (first, fn) => test(typeof first === "string" ? { name: first, timeout, fn } : { timeout, fn, ...first }),
  test,
);
