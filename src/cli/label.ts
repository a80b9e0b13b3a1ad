import { setLabel } from "../audit/labels.ts";
import { openAuditReader } from "../audit/reader.ts";
import { notice, print, printable, shortened } from "./output.ts";
import type { Settings } from "./settings.ts";

export default async function label(options: Settings, [id, given]: string[]): Promise<void> {
  await using reader = await openAuditReader(options, notice);
  const by = Deno.env.get("USER") ?? `uid ${Deno.uid()}`;
  const { method, url, decision } = await setLabel(reader.sql, id, given as "allow" | "deny", by);
  await print(printable(`Labelled ${given}: ${method} ${shortened(url, 200)} (the decision was ${decision})`));
}
