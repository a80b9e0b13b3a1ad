/** Where a request is going, from its request line and its tunnel, which must agree. */
import { malformed, misdirected } from "../decide/guards.ts";
import type { Decision } from "../policy/decision.ts";
import { namesSamePlace, readUrl, type Url } from "../request/url.ts";
import type { Tunnel } from "./exchange.ts";

export function targetUrl(target: string, tunnel?: Tunnel): Url {
  return readUrl(tunnel && target.startsWith("/") ? `${tunnel.scheme}://${tunnel.authority}${target}` : target);
}

export function refusedInTunnel(url: Url, tunnel: Tunnel): Decision | undefined {
  if (url.fault) return malformed(url.fault);
  if (url.scheme !== tunnel.scheme || !namesSamePlace(tunnel.authority, url)) return misdirected("CONNECT target");
  if (tunnel.servername && !namesSamePlace(tunnel.servername, url)) return misdirected("TLS server name");
}
