/** After one failed accept, as when descriptors run out, Deno 2.9 stops polling a listener and tells nobody. */
import { once } from "node:events";
import { connect, type ListenOptions, type Server } from "node:net";

const BACKLOG = 4096;
const TCP_MS = 250;
const UNIX_MS = 1000;

/** Listens, and keeps accepting until the result is disposed of, which closes the listener. */
export async function keepListening(server: Server, where: ListenOptions): Promise<Disposable> {
  const listen = (): Server => server.listen({ ...where, backlog: BACKLOG });
  await once(listen(), "listening");
  // A listen that fails is tried again.
  server.on("error", () => {});
  const timer = where.path
    ? setInterval(prober(server, where.path, listen), UNIX_MS)
    : setInterval(() => pollAgain(server), TCP_MS);
  return {
    [Symbol.dispose]() {
      clearInterval(timer);
      server.close();
    },
  };
}

/** It costs nothing on a healthy listener, and the clients that wait in the backlog are served. */
export function pollAgain(server: Server): number {
  return (server as unknown as { _handle: { listen(backlog: number): number } })._handle.listen(BACKLOG);
}

/** A Unix socket cannot be polled again, so it is made anew once a connection of our own has been left waiting. */
function prober(server: Server, path: string, listen: () => void): () => void {
  let quietTicks = 0;
  server.on("connection", () => quietTicks = 0);
  return () => {
    if (++quietTicks === 2) {
      const probe = connect(path, () => probe.destroy()).on("error", () => {});
    } else if (quietTicks > 3) {
      quietTicks = 1;
      server.close();
      listen();
    }
  };
}
