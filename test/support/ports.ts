/** Below the range from which the system gives ports to connections and to listeners on port 0. */
const FIRST = 20_000;
const COUNT = 5000;

function listenOn(port) {
  try {
    return Deno.listen({ hostname: "127.0.0.1", port });
  } catch (error) {
    if (!(error instanceof Deno.errors.AddrInUse)) throw error;
  }
}

/**
 * A loopback port on which nothing listens, and which no other test gets while this file runs. The claim is a listener
 * on a twin port, which other threads and processes see, and which ends with its owner.
 */
export function freePort() {
  for (let port = FIRST; port < FIRST + COUNT; port++) {
    if (!listenOn(port + COUNT)) continue;
    using probe = listenOn(port);
    if (probe) return port;
  }
  throw new Error(`Every port from ${FIRST} to ${FIRST + COUNT} is taken.`);
}
