/** Times one agent's requests from a thread of their own, so that the load's own work is not in the figure. */
import { setTimeout as sleep } from "node:timers/promises";
import { openTunnel, requestHead, type Route } from "../client.ts";
import { PATHS } from "../origin.ts";

const PAUSE_MS = 10;

/** The longest that a request on this route waited during `work`, in milliseconds. Each must succeed. */
export async function longestWaitMs(
  { origin: { host, port }, ...route }: Route,
  work: () => Promise<unknown>,
): Promise<number> {
  const worker = new Worker(import.meta.url, {
    type: "module",
    name: JSON.stringify({ ...route, origin: { host, port } }),
  });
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

if ("postMessage" in self) {
  const thread = self as unknown as Worker & { name: string };
  const route: Route = JSON.parse(thread.name);
  let [stopped, longest] = [false, 0];
  thread.onmessage = () => stopped = true;
  using tunnel = await openTunnel(route);
  const ask = (): Promise<number> => tunnel.exchange(requestHead(route.origin, PATHS.small));
  thread.postMessage(await ask());
  while (!stopped) {
    await sleep(PAUSE_MS);
    const start = performance.now();
    await ask();
    longest = Math.max(longest, performance.now() - start);
  }
  thread.postMessage(longest);
}
