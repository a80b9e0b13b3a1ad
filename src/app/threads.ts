/** Work that must never slow the proxy's thread runs in Workers, which start on main.ts and branch there by name. */
import { type Endpoint, expose, proxy as byReference, type Remote, transferHandlers, wrap } from "comlink";
import { setTimeout as sleep } from "node:timers/promises";
import type { ThreadName } from "../../main.ts";
import { outOfDescriptors } from "../descriptors.ts";
import { causeOf, UserError } from "../errors.ts";
import { within } from "../http/deadline.ts";
import { entry } from "../self.ts";
import { outliveErrors } from "./faults.ts";
import { shrinkWhenIdle } from "./idle.ts";

const STOP_MS = 5000;
/** What a Worker opens as it starts, with room for the connections that come meanwhile. */
const DESCRIPTORS = 24;
/** The pause before a new start doubles up to this, and a thread that has lived this long starts again at once. */
const MAX_PAUSE_MS = 30_000;

/** Deno's types lack Web Locks. */
const { locks } = navigator as unknown as { locks: { request(name: string, hold: () => unknown): void } };

// A user's mistake must still be one when it has crossed to the other thread.
const thrown = transferHandlers.get("throw")!;
transferHandlers.set("throw", {
  canHandle: thrown.canHandle,
  serialize: (wrapper) => {
    const { value } = wrapper as { value: unknown };
    return value instanceof UserError ? [value.message, []] : thrown.serialize(wrapper);
  },
  deserialize: (sent) => {
    if (typeof sent === "string") throw new UserError(sent);
    return thrown.deserialize(sent);
  },
});

interface Stoppable {
  stop(): Promise<void>;
}

/** What a call rejects with when its thread ends under it, or has not been started again yet. */
export class ThreadDown extends Error {}

/** Disposing of it lets it stop by itself for a while, and then ends it. */
export interface Thread<T> extends AsyncDisposable {
  calls: Remote<T>;
}

/**
 * A thread that dies is started again. `setUp` gives each new one its state, before any other call reaches it. A call
 * is never repeated: one that is under way at a death rejects.
 */
export async function startThread<T extends Stoppable>(
  name: ThreadName,
  warn: (text: string) => void,
  setUp?: (calls: Remote<T>) => Promise<unknown>,
): Promise<Thread<T>> {
  const disposed = new AbortController();
  let current = spawn(name, warn, setUp);
  let running = await current;

  async function keepAlive(): Promise<void> {
    for (let pause = 0;; pause = Math.min(MAX_PAUSE_MS, pause * 2 || 250)) {
      const since = performance.now();
      const cause = await current.then((life) => (running = life).ended, causeOf);
      if (disposed.signal.aborted) return;
      warn(`The ${name} thread has stopped, and is started again: ${cause.replace(/\.$/, "")}.`);
      if (performance.now() - since > MAX_PAUSE_MS) pause = 0;
      if (pause > 0) await sleep(pause, undefined, { signal: disposed.signal }).catch(() => {});
      if (disposed.signal.aborted) return;
      current = spawn(name, warn, setUp);
    }
  }

  keepAlive();
  return {
    calls: callsTo<T>(async (method, args) => await (await current).call(method, args)),
    async [Symbol.asyncDispose]() {
      disposed.abort();
      await within(STOP_MS, current.then((life) => life.call("stop", []), () => {})).catch((error) => {
        if (!(error instanceof ThreadDown)) warn(`The ${name} thread was cut off: ${causeOf(error)}.`);
      });
      running.end();
      // One that is still starting ends once it has.
      current.then((life) => life.end(), () => {});
    },
  };
}

type Call = (method: string, args: unknown[]) => Promise<unknown>;

function callsTo<T>(call: Call): Remote<T> {
  // Without `then`, or `await` would take it for a promise.
  const get = (_: object, method: string) => method === "then" ? undefined : (...args: unknown[]) => call(method, args);
  return new Proxy({}, { get }) as Remote<T>;
}

/** One Worker, from its start to its end. */
interface Life {
  call: Call;
  end(): void;
  /** Gives the cause. */
  ended: Promise<string>;
}

async function spawn<T>(
  name: ThreadName,
  warn: (text: string) => void,
  setUp?: (calls: Remote<T>) => Promise<unknown>,
): Promise<Life> {
  // Deno aborts the whole process if a new Worker finds no descriptor.
  if (outOfDescriptors(DESCRIPTORS)) throw new ThreadDown(`the ${name} thread has no file descriptors to start with`);
  const worker = new Worker(entry(), { type: "module", name });
  const remote = wrap<Record<string, (...args: unknown[]) => unknown>>(worker);
  const ended = Promise.withResolvers<string>();
  // A race with `ended` would keep every call's result for as long as the thread lives.
  const waiting = new Set<(error: Error) => void>();
  let down: ThreadDown | undefined;

  function end(cause: string = "it has ended"): void {
    down ??= new ThreadDown(`the ${name} thread has stopped: ${cause}`);
    worker.terminate();
    for (const reject of waiting) reject(down);
    ended.resolve(cause);
  }

  function unlessEnded(work: () => Promise<unknown>): Promise<unknown> {
    if (down) return Promise.reject(down);
    const { promise, resolve, reject } = Promise.withResolvers();
    waiting.add(reject);
    work().then(resolve, reject);
    return promise.finally(() => waiting.delete(reject));
  }

  const call: Call = (method, args) => unlessEnded(() => remote[method](...args));
  worker.onerror = (event) => {
    event.preventDefault();
    end(event.message);
  };
  try {
    await unlessEnded(() => new Promise((ready) => worker.addEventListener("message", ready, { once: true })));
    // A Worker that closes itself raises no event, but it does give up its locks.
    const lock = crypto.randomUUID();
    await call("attach", [byReference(warn), lock]);
    locks.request(lock, () => end());
    await setUp?.(callsTo(call));
  } catch (error) {
    end();
    throw error;
  }
  return { call, end, ended: ended.promise };
}

let starterWarn: (text: string) => void;

/** Warns through the thread that started this one, which alone prints. */
export const warn = (text: string): void => void starterWarn(text);

/** Answers the calls of the thread that started this one. */
export function serveThread(calls: Stoppable): void {
  shrinkWhenIdle();
  const port = self as unknown as Endpoint;
  const attach = (given: typeof warn, lock: string): Promise<void> => {
    starterWarn = given;
    outliveErrors(warn);
    return new Promise((held) => locks.request(lock, () => new Promise(() => held())));
  };
  expose({ ...calls, attach }, port);
  port.postMessage("ready");
}
