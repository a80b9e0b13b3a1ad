/** Where a request is going, from its request line and its tunnel, which must agree. */
import { malformed, misdirected } from "../decide/guards.ts";
import type { HttpRequest } from "../http/message.ts";
import type { Decision } from "../policy/decision.ts";
import { namesSamePlace, readUrl, type Url } from "../request/url.ts";
import type { RequestView } from "../request/view.ts";
import type { Tunnel } from "./exchange.ts";

export function targetUrl({ method, target }: HttpRequest, tunnel?: Tunnel): Url {
  if (!tunnel) return readUrl(method === "CONNECT" ? `https://${target}` : target);
  return readUrl(target.startsWith("/") ? `${tunnel.scheme}://${tunnel.authority}${target}` : target);
}

export function refusedInTunnel({ method, url }: RequestView, tunnel: Tunnel): Decision | undefined {
  // HTTP/2 takes any word, and an origin might read `delete` as the method that a rule denies.
  if (method === "CONNECT" || !/^[A-Z-]+$/.test(method)) return malformed("its method cannot be forwarded");
  if (url.fault) return malformed(url.fault);
  if (url.scheme !== tunnel.scheme || !namesSamePlace(tunnel.authority, url)) return misdirected("CONNECT target");
  if (tunnel.servername && !namesSamePlace(tunnel.servername, url)) return misdirected("TLS server name");
}
