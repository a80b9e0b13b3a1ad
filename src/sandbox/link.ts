/** What the two sides of the sandbox share: a folder of Unix sockets, on which only the outside listens. */
import type { Socket } from "node:net";
import { reset } from "../http/sockets.ts";

/** Where the folder appears inside. Its names are short, since a socket's path must be. */
export const LINK_FOLDER = "/run/crabtrap";
export const PROXY_SOCKET = "proxy";
export const CONTROL_SOCKET = "ctl";

/** Above the ports that Linux hands out by itself. */
export const BRIDGE_PORT = 61080;

export interface Plan {
  command: string[];
  env: Record<string, string>;
  /** The value of Proxy-Authorization, which the bridge adds. */
  login: string;
  /** The policy's `private`, as written. */
  private: string[];
}

/** One line of JSON on the control socket. All that comes back is why the command could not start. */
export type Order = { start: Plan } | { signal: Deno.Signal } | { visitor: number };

/** Copies both ways, and passes on each side's end or failure. */
export function splice(tcp: Socket, other: Socket): void {
  tcp.on("error", () => other.destroy()).pipe(other);
  other.on("error", () => reset(tcp)).pipe(tcp);
}
