import type { Settings } from "../app/settings.ts";
import { markerOf } from "../audit/folders.ts";
import { keptHeads, trustedKeys } from "../audit/seal_files.ts";
import { journalFolder } from "../db/location.ts";
import { jsonLine, notice, print } from "./output.ts";

/** It asks the database nothing, since that is what these lines are there to check. */
export default async function seals(options: Settings): Promise<void> {
  const heads = keptHeads(options, markerOf(journalFolder(options))?.log);
  const lines = [...trustedKeys(options.home).map((key) => ({ key })), ...heads.values()];
  if (lines.length === 0) notice("Nothing has been sealed in this home yet.");
  else await print(lines.map(jsonLine).join("\n"));
}
