/** An origin in this process, for what nginx cannot be. */
import type { Route } from "../client.ts";
import { freePort } from "../processes.ts";

export const DOMAIN = "bench.localhost";
export const PORT = freePort();

export const OWN_PLACES = [`*.${DOMAIN}:${PORT}`, `localhost:${PORT}`];

export function serveOwn({ origin }: Route, host: string, handler: Deno.ServeHandler): Deno.HttpServer {
  return Deno.serve({ hostname: "127.0.0.1", port: PORT, ...origin.mint(host), onListen() {} }, handler);
}

export const toOwn = (route: Route, name: string): Route => ({
  ...route,
  origin: { ...route.origin, host: `${name}.${DOMAIN}`, port: PORT },
});
export const direct = ({ origin }: Route): Route => ({ origin, caPem: origin.caPem });

/** A client for `fetch` or `WebSocket`, which must use `localhost`: not every resolver knows the names below it. */
export function clientFor({ proxyPort, caPem, token }: Route, http2: boolean = false): Deno.HttpClient {
  const basicAuth = token ? { username: "crabtrap", password: token } : undefined;
  const proxy = proxyPort ? { url: `http://127.0.0.1:${proxyPort}`, basicAuth } : undefined;
  return Deno.createHttpClient({ proxy, caCerts: [caPem], http1: !http2, http2 });
}
