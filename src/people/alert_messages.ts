/** Messages for Slack's incoming webhooks. Whatever an agent can influence goes through `inert`, into plain text. */
import { Buffer } from "node:buffer";
import { shortId } from "../short_id.ts";
import { counted } from "../text.ts";
import type { Digest } from "./alert_digest.ts";
import type { Approval } from "./approvals.ts";

/** Each takes two blocks, and Slack allows 50 in a message and 3,000 characters in a block. */
const MAX_ITEMS = 20;
/** Of a message's items, as JSON. Slack states no limit for a whole message, and refuses one of about 13,000. */
const MAX_BYTES = 10_000;
const MAX_FIELD = 400;

export interface AlertMessage {
  text: string;
  blocks: object[];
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

/** The items in order, in as few groups as fit into a message each. */
function packed<T>(items: T[], blocksOf: (item: T) => object[]): T[][] {
  const groups: T[][] = [];
  let room = 0;
  for (const item of items) {
    const size = Buffer.byteLength(JSON.stringify(blocksOf(item)));
    if (size > room) {
      groups.push([]);
      room = MAX_BYTES;
    }
    groups.at(-1)!.push(item);
    room -= size;
  }
  return groups;
}

const approvalBlocks = ({ id, kind, agent, method, url, reason, justification }: Approval): object[] => [plain(
  `${inert(agent)} ${kind === "appeal" ? "appeals" : "asks"}: ${inert(`${method} ${url}`)}`,
  `Reason: ${inert(reason)}`,
  `Id: ${shortId(id)}`,
  ...justification ? [`The agent's own words, unverified: ${inert(justification)}`] : [],
)];

/** A message for the first of these, as many as fit. The others are for the next one. */
export function approvalsMessage(approvals: Approval[], dashboard?: string): { message: AlertMessage; ids: string[] } {
  const [shown] = packed(approvals.slice(0, MAX_ITEMS), approvalBlocks);
  const text = `crabtrap: ${counted(shown.length, "request")} waiting for approval`;
  const blocks = [plain(text), ...shown.flatMap(approvalBlocks), ...link(dashboard, "approvals", "Approve or reject")];
  return { message: { text, blocks }, ids: shown.map(({ id }) => id) };
}

export function digestMessages(
  { groups, total, cutOff }: Omit<Digest, "position">,
  dashboard?: string,
): AlertMessage[] {
  const shown = groups.toSorted((a, b) => b.count - a.count).slice(0, MAX_ITEMS);
  const rest = shown.reduce((left, { count }) => left - count, total);
  const items = shown.map(({ agent, endpoint, count, id, reason }) => [
    plain(`${count} × ${inert(endpoint)} by ${inert(agent)}`, `First reason: ${inert(reason)}`),
    ...link(dashboard, `requests/${id}`, "See the first"),
  ]);
  items.push([
    ...rest > 0 ? [plain(`And ${counted(rest, "request")} to other endpoints`)] : [],
    ...link(dashboard, "traffic?decision=deny", "See all denials"),
  ]);
  const messages = packed(items, (blocks) => blocks).map((part, index) => {
    const text = `crabtrap: ${counted(total, "request")} denied${index > 0 ? " (continued)" : ""}`;
    return { text, blocks: [plain(text), ...part.flat()] };
  });
  return cutOff.length > 0 ? [cutOffMessage(cutOff, dashboard), ...messages] : messages;
}

function cutOffMessage(agents: string[], dashboard?: string): AlertMessage {
  const text = `crabtrap: too many denials by the judge for ${counted(agents.length, "agent")}`;
  const detail = `Past judge_denials, so what no rule decides is denied: ${inert(agents.join(", "))}`;
  return {
    text,
    blocks: [plain(text, detail), ...link(dashboard, "traffic?code=too_many_denials", "See the requests")],
  };
}
