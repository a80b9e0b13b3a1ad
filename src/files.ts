import { rmSync, writeFileSync } from "node:fs";

/** By renaming, so that neither a reader nor a crash ever meets half a file. */
export function writeWhole(path: string, content: string | Uint8Array, mode?: number): void {
  const draft = `${path}.${Deno.pid}.new`;
  rmSync(draft, { force: true });
  writeFileSync(draft, content, { mode, flag: "wx", flush: true });
  Deno.renameSync(draft, path);
}
