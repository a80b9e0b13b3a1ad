/** Work that must never slow the proxy's thread runs in Workers, which start on main.ts and branch there by name. */
import { type Endpoint, expose, proxy as byReference, type Remote, transferHandlers, wrap } from "comlink";
import type { ThreadName } from "../../main.ts";
import { causeOf, UserError } from "../errors.ts";
import { within } from "../http/deadline.ts";

const STOP_MS = 5000;

/** main.ts, or in a bundle the one file that holds everything. */
const ENTRY: string = import.meta.url.endsWith("/app/threads.ts")
  ? new URL("../../main.ts", import.meta.url).href
  : import.meta.url;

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

interface Attachable {
  attach(warn: (text: string) => void): void;
}

/** Disposing of it lets it stop by itself for a while, and then ends it. */
export interface Thread<T> extends AsyncDisposable {
  calls: Remote<T>;
}

export async function startThread<T extends Stoppable>(
  name: ThreadName,
  warn: (text: string) => void,
): Promise<Thread<T>> {
  const worker = new Worker(ENTRY, { type: "module", name });
  await new Promise((ready, failed) => {
    worker.addEventListener("message", ready, { once: true });
    worker.onerror = (event) => {
      event.preventDefault();
      warn(`The ${name} thread has stopped: ${event.message}`);
      failed(new Error(event.message));
    };
  });
  const calls = wrap<T & Attachable>(worker);
  await (calls as Remote<Attachable>).attach(byReference(warn));
  return {
    calls: calls as Remote<T>,
    async [Symbol.asyncDispose]() {
      await within(STOP_MS, (calls as Remote<Stoppable>).stop())
        .catch((error) => warn(`The ${name} thread was cut off: ${causeOf(error)}.`));
      worker.terminate();
    },
  };
}

let starterWarn: (text: string) => void;

/** Warns through the thread that started this one, which alone prints. */
export const warn = (text: string): void => void starterWarn(text);

/** Answers the calls of the thread that started this one. */
export function serveThread(calls: Stoppable): void {
  const port = self as unknown as Endpoint;
  // One failed job must not end the thread for all the others.
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    warn(`An internal error was not handled: ${Deno.inspect(event.reason)}`);
  });
  expose({ ...calls, attach: (given) => starterWarn = given } satisfies Attachable, port);
  port.postMessage("ready");
}
