/** The one reading of a URL. The host is put in its normal form; the path and query stay as they were sent. */
import { LRUCache } from "lru-cache";

export type Scheme = "http" | "https";

export interface Authority {
  /** Lower case, in punycode, without a trailing dot; an IPv6 address has no brackets. */
  host: string;
  port?: number;
}

export interface Url {
  scheme: Scheme;
  host: string;
  /** As it was sent, since a credential in it has letter case. */
  spelledHost: string;
  port: number;
  path: string;
  /** With its question mark, or empty. */
  query: string;
  /** The scheme, host and port, as a URL spells them. */
  origin: string;
  /** Why this is no URL that can be sent to. Only `path` then holds anything: the text as it came. */
  fault?: string;
}

export const DEFAULT_PORT: Record<Scheme, number> = { http: 80, https: 443 };
export const SCHEMES: ReadonlyMap<string, Scheme> = new Map([
  ["http", "http"],
  ["https", "https"],
  ["ws", "http"],
  ["wss", "https"],
]);

const ABSOLUTE = /^([a-z]+):\/\/([^/?#]*)([^?]*)(.*)$/is;
const AUTHORITY = /^(\[[\da-f:.]+\]|[^\s:@/\\?#[\]]+)(?::(\d{0,5}))?$/i;
const HOST_NAME = /^(?=.{1,253}$)[a-z\d_-]+(?:\.[a-z\d_-]+)*$/;

const authorities = new LRUCache<string, Authority>({ max: 4096 });

/** Reads `host` or `host:port` as a browser would, so that `0x7f.1` is `127.0.0.1`. */
export function readAuthority(text: string): Authority | undefined {
  const known = authorities.get(text);
  if (known || text.length > 1024) return known;
  const [, name, digits] = AUTHORITY.exec(text) ?? [];
  const spelled = name && URL.parse(`http://${name}`)?.hostname;
  const port = digits ? Number(digits) : undefined;
  if (!spelled || port === 0 || port! > 65535) return undefined;
  const host = spelled.replace(/^\[|[\].]$/g, "");
  if (!spelled.startsWith("[") && !HOST_NAME.test(host)) return undefined;
  authorities.set(text, { host, port });
  return { host, port };
}

export function spellAuthority(host: string, port?: number): string {
  return (host.includes(":") ? `[${host}]` : host) + (port === undefined ? "" : `:${port}`);
}

export function readUrl(text: string): Url {
  const [, name, authorityText, path, query] = ABSOLUTE.exec(text) ?? [];
  const scheme = SCHEMES.get(name?.toLowerCase());
  if (!scheme) return faulty(text, "its URL does not begin with http:// or https://");
  if (authorityText.includes("@")) {
    return faulty(text.replace(/\/\/[^/?#]*@/, "//[login]@"), "its URL has a login before the host");
  }
  const authority = readAuthority(authorityText);
  if (!authority) return faulty(text, "its URL has no valid host and port");
  if (/[^!-~\x80-\uffff]/.test(text)) return faulty(text, "its URL has a space or a control character");
  // Origins differ on whether a fragment is part of the path, and no client sends one.
  if (text.includes("#")) return faulty(text, "its URL has a fragment");
  const { host, port = DEFAULT_PORT[scheme] } = authority;
  const origin = `${scheme}://${spellAuthority(host, port === DEFAULT_PORT[scheme] ? undefined : port)}`;
  return { scheme, host, spelledHost: authorityText, port, path: path || "/", query, origin };
}

function faulty(text: string, fault: string): Url {
  return { scheme: "http", host: "", spelledHost: "", port: 0, path: text, query: "", origin: "", fault };
}

export function spellUrl({ origin, path, query }: Url): string {
  return origin + path + query;
}

/** Whether a Host header or a CONNECT target names the same place as a URL. */
export function namesSamePlace(authorityText: string, url: Url): boolean {
  const authority = readAuthority(authorityText);
  return authority?.host === url.host && (authority.port ?? url.port) === url.port;
}
