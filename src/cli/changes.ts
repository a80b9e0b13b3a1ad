import type { Settings } from "../app/settings.ts";
import { openDatabase } from "../db/database.ts";
import { listChanges } from "../people/changes.ts";
import { parseFilter } from "../traffic/filter.ts";
import { jsonLine, notice, print, printable } from "./output.ts";

export default async function changes(options: Settings & { limit?: string; format: "text" | "json" }): Promise<void> {
  const { limit = 50 } = parseFilter({ limit: options.limit }, "--");
  await using database = await openDatabase(options);
  const found = await listChanges(database.sql, limit);
  for (const change of found.reverse()) {
    const { time, by, action, subject, agent } = change;
    const line = `${time.slice(0, 19)}Z  ${by}  ${action}  ${subject}${agent ? `  (${agent})` : ""}`;
    await print(options.format === "json" ? jsonLine(change) : printable(line));
  }
  if (found.length === 0) notice("Nobody has changed anything.");
}
