/** Times one agent's requests. It and its origin have a thread of their own, so that the load does not slow them. */
import { setPriority } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { openTunnel, requestHead, type Route } from "../client.ts";
import { PORT } from "./own_origin.ts";

const PAUSE_MS = 10;

/** The longest that a request to `localhost` at `PORT` waited during `work`, in milliseconds. Each must succeed. */
export async function longestWaitMs(route: Route, work: () => Promise<unknown>): Promise<number> {
  const origin = { host: "localhost", port: PORT, ...route.origin.mint("localhost") };
  const worker = new Worker(import.meta.url, { type: "module", name: JSON.stringify({ ...route, origin }) });
  const said = (): Promise<number> =>
    new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = (event) => (event.preventDefault(), reject(new Error(`The bystander failed: ${event.message}`)));
    });
  try {
    await said();
    const [longest] = await Promise.all([said(), work().then(() => worker.postMessage("stop"))]);
    return longest;
  } finally {
    worker.terminate();
  }
}

async function watch(route: Route & { origin: Deno.TlsCertifiedKeyPem }, thread: Worker): Promise<number> {
  const { port, cert, key } = route.origin;
  await using _origin = Deno.serve({ hostname: "127.0.0.1", port, cert, key, onListen() {} }, () => new Response("ok"));
  let [stopped, longest] = [false, 0];
  thread.onmessage = () => stopped = true;
  using tunnel = await openTunnel(route);
  const ask = (): Promise<number> => tunnel.exchange(requestHead(route.origin, "/"));
  thread.postMessage(await ask());
  while (!stopped) {
    await sleep(PAUSE_MS);
    const start = performance.now();
    await ask();
    longest = Math.max(longest, performance.now() - start);
  }
  return longest;
}

if ("postMessage" in self) {
  const thread = self as unknown as Worker;
  // It shares a core with the load and nginx, and a wait for that core is not the proxy's doing.
  if (Deno.uid() === 0) setPriority(-15);
  thread.postMessage(await watch(JSON.parse(self.name), thread));
}
