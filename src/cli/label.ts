import type { Settings } from "../app/settings.ts";
import { openAuditReader } from "../audit/reader.ts";
import { labelAs } from "../people/labels.ts";
import { shortened } from "../text.ts";
import { notice, print, printable } from "./output.ts";
import { localUser } from "./settings.ts";

export default async function label(options: Settings, [id, given]: string[]): Promise<void> {
  await using reader = await openAuditReader(options, notice);
  const { method, url, decision } = await labelAs(reader.sql, id, given as "allow" | "deny", localUser());
  await print(printable(`Labelled ${given}: ${method} ${shortened(url, 200)} (the decision was ${decision})`));
}
