import type { Settings } from "../app/settings.ts";
import { openDatabase } from "../db/database.ts";
import { decodedBody } from "../people/approval_text.ts";
import { type Approval, pendingApprovals } from "../people/approvals.ts";
import { shortId } from "../short_id.ts";
import { jsonLine, notice, print, printable } from "./output.ts";

export default async function approvals(options: Settings & { format: "text" | "json" }): Promise<void> {
  await using database = await openDatabase(options);
  const pending = await pendingApprovals(database.sql, true);
  for (const approval of pending) await print(options.format === "json" ? jsonLine(approval) : described(approval));
  notice(pending.length === 0 ? "No request is waiting." : "Answer with: crabtrap approve ID, or crabtrap reject ID");
}

/** Each line of the agent's text is marked, so that none can pass for one of ours. */
function described(
  { id, agent, method, url, headers, body, body_partial, reason, justification, rule, created_at }: Approval,
): string {
  const quoted = (title: string, text?: string): string[] =>
    text ? [`  ${title}`, ...text.split(/\r?\n/).map((line) => `    | ${line}`)] : [];
  return [
    `${shortId(id)}  ${created_at.slice(0, 19)}Z  ${agent}  ${method} ${url}`,
    `  ${reason}`,
    ...quoted("Headers:", headers.map((header) => header.join(": ")).join("\n")),
    ...quoted(body_partial ? "Body, of which ONLY THE OPENING is shown:" : "Body:", body),
    ...quoted("The same body, with its base64 as text:", decodedBody(body)),
    ...quoted("The agent's own words, not verified:", justification),
    ...rule
      ? [
        "  To allow such requests from now on, add this under allow:",
        ...rule.trim().split("\n").map((line) => `    ${line}`),
      ]
      : [],
    "",
  ].map(printable).join("\n");
}
