/** Many connections at once. */
import { setTimeout as delay } from "node:timers/promises";
import { connect, openTunnel, requestHead, type Tunnel } from "../client.ts";
import { PATHS } from "../origin.ts";
import { eventually } from "../processes.ts";
import { type Check, exactly, inParallel, under } from "./check.ts";
import { residentMb } from "./usage.ts";

const IDLE_TUNNELS = 3000;
const IDLE_MS = 10_000;
/** One agent's share. */
const MAX_CONNECTIONS = 3072;
const WIDTH = 32;

export const idleTunnels: Check = async function* ({ proxy, route }) {
  const request = requestHead(route.origin, PATHS.small);
  const before = residentMb(proxy);
  using open = new DisposableStack();
  const tunnels: Tunnel[] = [];
  await inParallel(IDLE_TUNNELS, WIDTH, async (index) => {
    tunnels[index] = open.use(await openTunnel(route));
    await tunnels[index].exchange(request);
  });
  await delay(IDLE_MS);
  yield { name: "memory a tunnel, kB", value: (residentMb(proxy) - before) * 1000 / IDLE_TUNNELS };
  let working = 0;
  await inParallel(IDLE_TUNNELS, WIDTH, (index) => tunnels[index].exchange(request).then(() => working++, () => {}));
  yield { name: "tunnels that still work", value: working, target: exactly(IDLE_TUNNELS) };
};

export const connectionLimit: Check = async function* ({ route }) {
  using open = new DisposableStack();
  await inParallel(MAX_CONNECTIONS - 1, WIDTH, async () => open.use(await connect(route)));
  {
    using _last = await connect(route);
    const start = performance.now();
    const status = await connect(route).then(
      (socket) => (socket.close(), 200),
      (error) => Number(error.message.match(/HTTP\/1\.1 (\d+)/)?.[1]),
    );
    yield { name: "status past the limit", value: status, target: exactly(503) };
    yield { name: "time to that answer, ms", value: performance.now() - start, target: under(100) };
  }
  const accepted = await eventually(() => connect(route).then((socket) => (socket.close(), true), () => false));
  yield { name: "accepted once one has closed", value: Number(accepted), target: exactly(1) };
};
