import type { Route } from "../client.ts";
import type { Origin } from "../origin.ts";

export interface Setting {
  origin: Origin;
  /** An empty folder of the peer's own. */
  folder: string;
  /** The one core that all of its processes share. */
  core: number;
}

/** A proxy that is running. */
export interface Peer extends AsyncDisposable {
  version: string;
  route: Route;
  cpuMicros?(): number;
  /** Waits for work that outlasts the load, checks it against the count of requests so far, and describes it. */
  settle?(requests: number): Promise<string>;
}

export type StartPeer = (setting: Setting) => Promise<Peer>;
