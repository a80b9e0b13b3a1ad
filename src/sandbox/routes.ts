/** What the bridge knows of the policy: which addresses are the sandbox's own, and which ports lead out. */
import { hostname } from "node:os";
import { isLoopback, knownAddresses, listsPlace, type Place, readPlace } from "../policy/addresses.ts";
import type { Places } from "./link.ts";

export class Routes {
  private: Place[] = [];
  passthrough: Place[] = [];
  named: Places["named"] = [];

  /** `login` is the value of Proxy-Authorization. */
  constructor(readonly proxySocket: string, readonly login: string, readonly published: number[]) {}

  update(places: Places): void {
    this.private = places.private.map(readPlace);
    this.passthrough = places.passthrough.map(readPlace);
    this.named = places.named;
  }

  /** Loopback and this machine's name are the sandbox's own, unless the policy lists them. */
  isOwn(host: string, port: number): boolean {
    const addresses = addressesOf(host);
    if (!addresses?.every((address) => isLoopback(address) || address === "0.0.0.0")) return false;
    // On the host, a published port leads back here.
    return this.published.includes(port) || !addresses.some((address) => listsPlace(this.private, host, port, address));
  }
}

export const addressesOf = (host: string): string[] | undefined =>
  knownAddresses(host === hostname().toLowerCase() ? "localhost" : host);
