/** The Unix sockets that programs of the host have made. A read-only mount does not close one. */
import { lstatOf, realPath } from "./paths.ts";

/** By their real paths. It misses those that were moved, or bound by a relative path or in a container. */
export function hostSockets(): string[] {
  const named = Deno.readTextFileSync("/proc/net/unix").matchAll(/^(?:\S+ +){7}(\/.*)$/gm);
  const paths = new Set(named.map(([, path]) => path));
  return [...paths].flatMap((path) => lstatOf(path)?.isSocket() ? realPath(path) ?? [] : []);
}

/** Leaves out what a dead server left behind. That leads nowhere, and the command's own server must replace it. */
export async function stillOpen(sockets: string[]): Promise<string[]> {
  const known = sockets.length > 0 ? hostSockets() : [];
  const isOpen = async (path: string): Promise<boolean> =>
    known.includes(path) || await Deno.connect({ transport: "unix", path }).then(
      (connection) => (connection.close(), true),
      (error) => !(error instanceof Deno.errors.ConnectionRefused),
    );
  const open = await Promise.all(sockets.map(isOpen));
  return sockets.filter((_, index) => open[index]);
}
