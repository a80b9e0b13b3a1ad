/** The Unix sockets that programs of the host have made. A read-only mount does not close one. */
import { basename, isAbsolute } from "node:path";
import { lstatOf, realPath } from "./paths.ts";

const CONNECTED = "03";

/** As they were bound. It misses those of containers. */
function boundNames(): { id: string; name: string }[] {
  const lines = Deno.readTextFileSync("/proc/net/unix").matchAll(/^\S+: (?:\S+ +){4}(\d+) +(\d+) ([^@].*)$/gm);
  // Each connection bears its server's name, and must not start a search.
  return [...lines].filter(([, state, , name]) => state !== CONNECTED || isAbsolute(name)).map(([, , id, name]) => ({
    id,
    name,
  }));
}

export class HostSockets {
  #relative = new Set<string>();

  /** `search` gives every socket in the command's folders, its own included. */
  constructor(readonly search: () => string[]) {}

  /** By their real paths. One that was bound by a relative path takes a search, so it is given only once. */
  list(): string[] {
    const { absolute = [], relative = [] } = Object.groupBy(
      boundNames(),
      ({ name }) => isAbsolute(name) ? "absolute" : "relative",
    );
    const fresh = relative.filter(({ id }) => !this.#relative.has(id)).map(({ name }) => basename(name));
    this.#relative = new Set(relative.map(({ id }) => id));
    const found = fresh.length > 0 ? this.search().filter((path) => fresh.includes(basename(path))) : [];
    return absolute.flatMap(({ name }) => lstatOf(name)?.isSocket() ? realPath(name) ?? [] : []).concat(found);
  }
}

/** Leaves out what a dead server left behind. That leads nowhere, and the command's own server must replace it. */
export async function stillOpen(sockets: string[], known: string[]): Promise<string[]> {
  const isOpen = async (path: string): Promise<boolean> =>
    known.includes(path) || await Deno.connect({ transport: "unix", path }).then(
      (connection) => (connection.close(), true),
      (error) => !(error instanceof Deno.errors.ConnectionRefused),
    );
  const open = await Promise.all(sockets.map(isOpen));
  return sockets.filter((_, index) => open[index]);
}
