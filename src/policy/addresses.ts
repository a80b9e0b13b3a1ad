/** Which addresses are private, and the places that a policy lists. */
import ipaddr from "ipaddr.js";
import { LRUCache } from "lru-cache";
import { hostKeys, PatternError, readHostPattern } from "./pattern.ts";

type Address = ipaddr.IPv4 | ipaddr.IPv6;
type Range = [Address, number];

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
/** Azure serves a machine's configuration and credentials from this public address. */
const AZURE_PLATFORM = "168.63.129.16";

/** IPv6 ranges that lead to an IPv4 address, and the byte at which that stands. */
const EMBEDDINGS = (
  [["::ffff:0:0/96", 12], ["::ffff:0:0:0/96", 12], ["64:ff9b::/96", 12], ["2002::/16", 2]] as const
).map(([range, at]) => ({ range: ipaddr.parseCIDR(range), at }));

/** Whether a host, in its normal form, is an IP address. */
export function isAddress(host: string): boolean {
  return host.includes(":") || /^[\d.]+$/.test(host);
}

export function embeddedAddress(host: string): string | undefined {
  if (!host.includes(":")) return undefined;
  const address = ipaddr.parse(host);
  const at = EMBEDDINGS.find(({ range }) => address.match(range))?.at;
  return at === undefined ? undefined : address.toByteArray().slice(at, at + 4).join(".");
}

/** Every request asks about its address, and reading one costs more than matching the rules. */
const readings = new LRUCache<string, { address: Address; private: boolean }>({
  max: 4096,
  memoMethod(text) {
    const address = ipaddr.parse(embeddedAddress(text) ?? text);
    const special = address.kind() === "ipv6" ? !address.match(GLOBAL_IPV6) : address.toString() === AZURE_PLATFORM;
    return { address, private: special || address.range() !== "unicast" };
  },
});

const reached = (text: string): Address => readings.memo(text).address;

export function isPrivate(text: string): boolean {
  return readings.memo(text).private;
}

/** Where a cloud machine gets its configuration and its credentials. Only a person should list one under `private`. */
export function isMachineService(address: string): boolean {
  return /^(?:169\.254\.|fe80:|fd00:ec2:|168\.63\.129\.16$|100\.100\.100\.200$)/.test(`${reached(address)}`);
}

export function isLoopback(host: string): boolean {
  return host === "localhost" || (isAddress(host) && reached(host).range() === "loopback");
}

const LOOPBACK = ["127.0.0.1", "::1"];

/** The addresses of a host that need no DNS to know. */
export function knownAddresses(host: string): string[] | undefined {
  if (isAddress(host)) return [host];
  return host === "localhost" || host.endsWith(".localhost") ? LOOPBACK : undefined;
}

/** A name, `*.name`, address or range, on one port or on all. */
export interface Place {
  text: string;
  host?: string;
  ranges: Range[];
  port?: number;
}

export function readPlace(text: string): Place {
  if (text.includes("/")) {
    if (!ipaddr.isValidCIDR(text)) throw new PatternError("must be a host, host:port or a range such as 10.0.0.0/8");
    return { text, ranges: [ipaddr.parseCIDR(text)] };
  }
  const { host, port } = readHostPattern(ipaddr.IPv6.isValid(text) ? `[${text}]` : text);
  const addresses = isAddress(host) || host === "localhost" ? knownAddresses(host)! : [];
  const ranges = addresses.map(reached).map((address): Range => [address, address.toByteArray().length * 8]);
  return { text, host, ranges, port };
}

/** Whether a place takes in a host, by its name or by the address that it is reached at. */
export function listsPlace(places: Place[], host: string, port: number, at?: string): boolean {
  if (places.length === 0) return false;
  const names = hostKeys(host);
  const address = at === undefined ? undefined : reached(at);
  return places.some((place) =>
    (place.port ?? port) === port &&
    (names.includes(place.host!) ||
      place.ranges.some((range) => range[0].kind() === address?.kind() && address.match(range)))
  );
}

/** Whether a place takes in a host without asking DNS. */
export function listsHost(places: Place[], host: string, port: number): boolean {
  return listsPlace(places, host, port, knownAddresses(host)?.[0]);
}
