import type { Settings } from "../app/settings.ts";
import { counted, money, number, percent, shortened } from "../text.ts";
import { parseFilter } from "../traffic/filter.ts";
import { statsOf } from "../traffic/stats.ts";
import type { AgentStats } from "../traffic/summary.ts";
import { openTraffic } from "../traffic/traffic.ts";
import { jsonLine, notice, print, printable } from "./output.ts";

type Options = Settings & { format: "text" | "json"; from?: string };

export default async function stats(options: Options): Promise<void> {
  const filter = parseFilter({ ...options }, "--");
  await using traffic = await openTraffic(options, filter, notice);
  const found = await statsOf(traffic, filter);
  if (options.format === "json") await print(jsonLine(found));
  else if (found.requests === 0) notice("No request matches.");
  else await print(found.agents.map((agent) => linesOf(agent).map(printable).join("\n")).join("\n\n"));
}

const duration = (ms: number): string => ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`;
const listed = (counts: Record<string, number>): string =>
  Object.entries(counts).filter(([, count]) => count > 0).map(([name, count]) => `${name} ${number(count)}`).join(", ");
const latency = ({ p50, p95 }: AgentStats["latency_ms"]): string =>
  p50 === null || p95 === null ? "" : `median ${duration(p50)}, 95% within ${duration(p95)}`;

function linesOf(stats: AgentStats): string[] {
  const { agent, requests, judge, noise, unlisted_requests } = stats;
  const facts = [
    ["Decisions", listed(stats.decisions)],
    ["Decided by", listed(stats.decided_by)],
    ["Latency", latency(stats.latency_ms)],
    ["Judge rate", `${percent(judge.rate)}${judge.requests ? `, of which ${percent(judge.cached_share)} cached` : ""}`],
    ["Judge tokens", listed({ prompt: judge.prompt_tokens, completion: judge.completion_tokens })],
    ["Judge latency", latency(judge.latency_ms)],
    ["Model tokens", listed({ input: stats.usage.input_tokens, output: stats.usage.output_tokens })],
    ["Model cost", stats.usage.dollars > 0 ? money(stats.usage.dollars) : ""],
    ["Unlisted", unlisted_requests > 0 ? `${number(unlisted_requests)} requests to rare endpoints` : ""],
  ];
  return [
    `${agent ?? "Unnamed agent"}: ${counted(requests, "request")}`,
    ...facts.filter(([, text]) => text).map(([name, text]) => `  ${name.padEnd(15)}${text}`),
    ...table(
      ["requests", "judged", "denied", "failed", "Top endpoints"],
      stats.endpoints.map((row) => [row.requests, row.judged, row.denied, row.failed, row.endpoint]),
    ),
    ...table(
      ["denied", "Top denials"],
      stats.denials.flatMap(({ denied, endpoint, reason, example_id }) => [
        [denied, endpoint],
        ...reason || example_id ? [["", `  ${shortened(reason ?? "", 120)}  ${example_id ?? ""}`]] : [],
      ]),
    ),
    ...table(
      ["hits", "Rules"],
      stats.rules.map(({ hits, action, rule }) => [hits, action ? `${action.padEnd(5)} ${rule}` : rule]),
    ),
    ...table(["requests", "Noise"], [
      ...noise.polling.map((row) => [row.polls, `polled every ${duration(row.interval_ms)}: ${row.endpoint}`]),
      ...noise.retries.map((row) => [row.retries, `retried: ${row.endpoint}`]),
      ...noise.always_failing.map((row) => [row.failed, `always fails: ${row.endpoint}`]),
    ]),
  ];
}

/** Numbers, then one column of text. */
function table(head: string[], rows: (string | number)[][]): string[] {
  const cell = (value: string | number): string => typeof value === "number" ? number(value) : value;
  const line = (row: (string | number)[]): string =>
    `${row.slice(0, -1).map((value) => cell(value).padStart(10)).join("")}  ${row.at(-1)}`;
  return rows.length === 0 ? [] : ["", ...[head, ...rows].map(line)];
}
