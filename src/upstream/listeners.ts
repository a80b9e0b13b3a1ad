import { networkInterfaces } from "node:os";
import { embeddedAddress, isLoopback } from "../policy/addresses.ts";

const UNSPECIFIED = ["0.0.0.0", "::"];

/** The ports that this process listens on. Nothing is ever forwarded to them, whatever a policy says. */
export class OwnListeners {
  #byPort = new Map<number, string[]>();

  add(address: string, port: number): void {
    this.#byPort.getOrInsert(port, []).push(address);
  }

  has(spelled: string, port: number): boolean {
    const bound = this.#byPort.get(port);
    if (!bound) return false;
    const address = embeddedAddress(spelled) ?? spelled;
    if (bound.includes(address) || UNSPECIFIED.includes(address)) return true;
    return bound.some((host) => UNSPECIFIED.includes(host)) &&
      (isLoopback(address) || Object.values(networkInterfaces()).flat().some((own) => own?.address === address));
  }
}
