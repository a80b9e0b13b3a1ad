/** Messages for Slack's incoming webhooks. Whatever an agent can influence goes through `inert`, into plain text. */
import { counted } from "../text.ts";
import type { Approval } from "./approvals.ts";

/** Each takes two blocks, and Slack allows 50 in a message and 3,000 characters in a block. */
export const MAX_ITEMS = 20;
const MAX_FIELD = 400;

export interface Message {
  text: string;
  blocks: object[];
}

/** One agent's denials at one endpoint. `id` and `reason` are those of the first. */
export interface Denials {
  agent: string;
  endpoint: string;
  count: number;
  id: string;
  reason: string;
}

/** One short line. Addresses are broken up, since chat clients make links of bare hosts too. */
function inert(text: string): string {
  const line = text.slice(0, MAX_FIELD + 1)
    .replace(/[\p{C}\s]+/gu, " ")
    .replaceAll("<", "‹").replaceAll(">", "›")
    .replace(/@|[.:。](?=\S)/g, "[$&]");
  return text.length > MAX_FIELD || line.length > MAX_FIELD ? `${line.slice(0, MAX_FIELD).toWellFormed()}…` : line;
}

const plain = (...lines: string[]): object => ({
  type: "section",
  text: { type: "plain_text", text: lines.join("\n"), emoji: false },
});

function link(dashboard: string | undefined, page: string, label: string): object[] {
  if (!dashboard) return [];
  const text = `<${new URL(`#/${page}`, dashboard).href.replaceAll("&", "&amp;")}|${label}>`;
  return [{ type: "context", elements: [{ type: "mrkdwn", text, verbatim: true }] }];
}

export function approvalsMessage(approvals: Approval[], dashboard?: string): Message {
  const text = `crabtrap: ${counted(approvals.length, "request")} waiting for approval`;
  const items = approvals.map(({ id, kind, agent, method, url, reason, justification }) =>
    plain(
      `${inert(agent)} ${kind === "appeal" ? "appeals" : "asks"}: ${inert(`${method} ${url}`)}`,
      `Reason: ${inert(reason)}`,
      `Id: ${id}`,
      ...justification ? [`The agent's own words, unverified: ${inert(justification)}`] : [],
    )
  );
  return { text, blocks: [plain(text), ...items, ...link(dashboard, "approvals", "Approve or reject")] };
}

export function digestMessage(groups: Denials[], total: number, dashboard?: string): Message {
  const text = `crabtrap: ${counted(total, "request")} denied`;
  const shown = groups.toSorted((a, b) => b.count - a.count).slice(0, MAX_ITEMS);
  const rest = shown.reduce((left, { count }) => left - count, total);
  return {
    text,
    blocks: [
      plain(text),
      ...shown.flatMap(({ agent, endpoint, count, id, reason }) => [
        plain(`${count} × ${inert(endpoint)} by ${inert(agent)}`, `First reason: ${inert(reason)}`),
        ...link(dashboard, `requests/${id}`, "See the first"),
      ]),
      ...rest > 0 ? [plain(`And ${counted(rest, "request")} to other endpoints`)] : [],
      ...link(dashboard, "traffic?decision=deny", "See all denials"),
    ],
  };
}
