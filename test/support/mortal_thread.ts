/** Threads that a test can end. Import it before any starts. */
const newest = new Map();

if ("postMessage" in self) {
  addEventListener("message", ({ data }) => data === "die" && self.close());
  await import("../../main.ts");
} else {
  globalThis.Worker = class extends Worker {
    constructor(_, options) {
      super(import.meta.url, options);
      newest.set(options.name, this);
    }
  };
}

export const endThread = (name) => newest.get(name).postMessage("die");
