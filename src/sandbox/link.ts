/** What `run` and the bridge share: a folder of Unix sockets, which the command cannot see. */
import type { Socket } from "node:net";
import { passTo } from "./broken_off.ts";
import type { Mount } from "./view.ts";

/** The variable that tells the bridge where the folder is. */
export const LINK_VARIABLE = "CRABTRAP_LINK";
/** The names are short, since a socket's path must be. */
export const PROXY_SOCKET = "proxy";
export const CONTROL_SOCKET = "ctl";

/** Above the ports that Linux hands out by itself. */
export const BRIDGE_PORT = 61080;

/** What the bridge needs of the policy. */
export interface Places {
  /** As they are written. */
  private: string[];
  passthrough: string[];
  /** Each host, or pattern of hosts, that the policy gives a port. */
  named: { host: string; port: number }[];
}

export interface Plan {
  /** The command line that starts the inner sandbox. It takes the supervisor's port in `CRABTRAP_PORT`. */
  launch: string[];
  env: Record<string, string>;
  /** The value of Proxy-Authorization, which the bridge adds. */
  login: string;
  places: Places;
  published: number[];
  /** The host's network namespace, which the bridge must not be in. */
  hostNetwork: string;
  /** Where bubblewrap writes the id of the inner sandbox's first process. */
  infoFile: string;
  /** Symlinks to mount over files before the command starts, which bubblewrap cannot do. */
  links: Mount[];
  programs: { ip?: string; mount?: string; nsenter?: string };
}

/** One line of JSON on the control socket. */
export type BridgeOrder =
  | { start: Plan }
  | { places: Places }
  | { signal: Deno.Signal }
  | { visitor: number }
  | { covers: Mount[] };

/** What comes back, as one line: the command's exit code, or why it could not start or go on. */
export type BridgeResult = { code: number } | { missing: string } | { fault: string };

/** Copies both ways, and passes on each side's end or failure. */
export function splice(tcp: Socket, other: Socket): void {
  tcp.on("error", () => other.destroy()).pipe(other);
  passTo(tcp, other);
}
