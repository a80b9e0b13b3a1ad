/** Shares out the process's file descriptors, so that no kind of connection can take those that the rest needs. */
import { UserError } from "./errors.ts";

export interface DescriptorShares {
  /** Agents' connections and HTTP/2 streams. Each may need a second descriptor, for its origin. */
  agents: number;
  /** Connections to origins that wait for another request. */
  pooled: number;
  admin: number;
}

/** For files, threads, the database and the judge, beside an eighth of the limit. */
const RESERVED = 64;
/** More would pass the bound on memory: a connection with half a head costs 130 kB. */
const MAX_AGENTS = 4096;

let shares: DescriptorShares | undefined;

export function descriptorShares(): DescriptorShares {
  if (shares) return shares;
  const limit = descriptorLimit();
  if (limit < RESERVED) {
    throw new UserError(`A proxy needs ${RESERVED} file descriptors or more. Raise ulimit -n from ${limit}.`);
  }
  const within = (most: number, share: number): number => Math.max(8, Math.min(most, Math.floor(share)));
  return shares = {
    agents: within(MAX_AGENTS, (limit * 3 / 4 - RESERVED) / 2),
    pooled: within(1024, limit / 16),
    admin: within(256, limit / 16),
  };
}

function descriptorLimit(): number {
  // Elsewhere Deno raises the limit to that of macOS.
  if (Deno.build.os !== "linux") return 10_240;
  return Number(Deno.readTextFileSync("/proc/self/limits").match(/^Max open files +(\d+)/m)?.[1] ?? Infinity);
}

export const NO_DESCRIPTORS = "the process is out of file descriptors";

export const isWantOfDescriptors = (error: unknown): boolean =>
  ["EMFILE", "ENFILE"].includes((error as { code: string })?.code);

/** Whether fewer than `wanted` are free. */
export function outOfDescriptors(wanted: number = 1): boolean {
  try {
    using taken = new DisposableStack();
    while (wanted-- > 0) taken.use(Deno.openSync("/"));
    return false;
  } catch (error) {
    return isWantOfDescriptors(error);
  }
}
