/** The results' medians as a Markdown table, with each one's ratio to that of Squid at its better setting. */
import type { Result } from "./measure.ts";
import { median, SCENARIOS } from "./scenarios.ts";

const isSquid = (peer: string): boolean => peer.startsWith("squid");

export function report(results: Result[]): string {
  const peers = [...new Set(results.map(({ peer }) => peer))];
  const scenarios = [...new Set(results.map(({ scenario }) => scenario))];
  const row = (scenario: string, unit: string, field: "figure" | "cpuMicros"): string[] => {
    const valueOf = (peer: string): number | undefined =>
      median(results.flatMap((each) => each.peer === peer && each.scenario === scenario ? each[field] ?? [] : []));
    const squids = peers.filter(isSquid).flatMap((peer) => valueOf(peer) ?? []).sort((a, b) => a - b);
    const best = squids.at(field === "cpuMicros" || SCENARIOS[scenario].lowerIsBetter ? 0 : -1);
    const cells = peers.map((peer) => cell(valueOf(peer), isSquid(peer) ? undefined : best));
    return [scenario, unit, ...cells];
  };
  return table([
    ["Scenario", "Unit", ...peers],
    ...scenarios.map((scenario) => row(scenario, SCENARIOS[scenario].unit, "figure")),
    ...scenarios.map((scenario) => row(scenario, "CPU µs/request", "cpuMicros")),
  ]);
}

function cell(value?: number, baseline?: number): string {
  if (value === undefined) return "";
  return Math.round(value).toLocaleString("en-US") + (baseline ? ` (${(value / baseline).toFixed(2)}×)` : "");
}

export function table([head, ...rows]: string[][]): string {
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column].length)));
  const line = (cells: string[]) => `| ${cells.map((text, column) => text.padEnd(widths[column])).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}
