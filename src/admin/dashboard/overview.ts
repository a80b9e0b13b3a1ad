/** What each agent does all day. */
import type { Stats } from "../../traffic/stats.ts";
import type { AgentStats } from "../../traffic/summary.ts";
import { address, get, loadedAgents, type Visit } from "./api.ts";
import { chart } from "./chart.ts";
import { type Child, h } from "./dom.ts";
import { anyOf, choice, filters, PERIODS } from "./filters.ts";
import { count, duration, percent, short } from "./format.ts";
import { bar, card, empty, figures, grid, heading, link, muted, table } from "./parts.ts";

const TOP = 8;

export async function overview({ query, signal }: Visit): Promise<Child> {
  const [stats, agents] = await Promise.all([get<Stats>("/api/stats", query, signal), loadedAgents(signal)]);
  const names = [...agents, ...stats.agents].map(({ agent }) => agent ?? "");
  const tools = filters(
    "#/overview",
    choice("agent", "Agent", anyOf("All agents", names.filter(Boolean)), query),
    choice("since", "Period", PERIODS, query),
  );
  return [
    heading("Overview", tools),
    stats.requests === 0
      ? empty(
        "No requests in this period. Start an agent with ",
        h("code", {}, "crabtrap run -- COMMAND"),
        ", or choose a longer period.",
      )
      : [chart(stats, query.agent), stats.agents.map((agent) => agentSection(agent, query.since))],
  ];
}

function agentSection(stats: AgentStats, since?: string | null): Child {
  const { agent, requests, decisions, judge, latency_ms } = stats;
  return [
    h("h2", {}, agent || "Unknown agent", link(address("#/traffic", { agent, since }), "See its traffic")),
    figures(
      ["Requests", count(requests), `${count(decisions.allow)} allowed`],
      ["Denied", count(decisions.deny), `${percent(decisions.deny, requests)} of requests`],
      ["Judge rate", percent(judge.rate), `${percent(judge.cached_share)} from the cache`],
      ["Median latency", duration(latency_ms.p50), `p95 ${duration(latency_ms.p95)}`],
      ["Median judge latency", duration(judge.latency_ms.p50), `p95 ${duration(judge.latency_ms.p95)}`],
      [
        "Judge tokens",
        short(judge.prompt_tokens + judge.completion_tokens),
        `${short(judge.prompt_tokens)} in, ${short(judge.completion_tokens)} out`,
      ],
    ),
    grid(endpoints(stats), h("div", { class: "stack" }, deciders(stats), denials(stats))),
    noise(stats),
  ];
}

const endpoints = ({ endpoints }: AgentStats): Child =>
  card(
    "Top endpoints",
    table([
      ["Endpoint", (row) => row.endpoint, "wide mono"],
      ["Requests", (row) => count(row.requests), "number"],
      ["Judged", (row) => percent(row.judged, row.requests), "number extra"],
    ], endpoints.slice(0, TOP)),
  );

const denials = ({ denials }: AgentStats): Child =>
  card(
    "Top denials",
    table(
      [
        ["Endpoint and reason", (row) => [
          h(
            "div",
            { class: "mono" },
            row.example_id ? link(`#/requests/${row.example_id}`, row.endpoint) : row.endpoint,
          ),
          muted(row.reason),
        ], "wide"],
        ["Denied", (row) => count(row.denied), "number"],
      ],
      denials.slice(0, 5),
      "Nothing was denied.",
    ),
  );

const deciders = ({ decided_by, requests }: AgentStats): Child =>
  card(
    "Who decided",
    table([
      ["Decider", ([name]) => name],
      ["Share", ([, decided]) => bar(decided, requests), "wide"],
      ["Requests", ([, decided]) => count(decided), "number"],
    ], Object.entries(decided_by).filter(([, decided]) => decided > 0)),
  );

function noise({ noise }: AgentStats): Child {
  const rows = [
    ...noise.polling.map(({ endpoint, polls, interval_ms }) => ({
      endpoint,
      times: polls,
      kind: `polled every ${duration(interval_ms)}`,
    })),
    ...noise.retries.map(({ endpoint, retries }) => ({ endpoint, times: retries, kind: "retried" })),
    ...noise.always_failing.map(({ endpoint, failed }) => ({ endpoint, times: failed, kind: "always fails" })),
  ];
  return card(
    "Noise",
    table(
      [
        ["Endpoint", (row) => row.endpoint, "wide mono"],
        ["Kind", (row) => muted(row.kind)],
        ["Times", (row) => count(row.times), "number extra"],
      ],
      rows.sort((a, b) => b.times - a.times).slice(0, TOP),
      "No polling, retries or endpoints that always fail.",
    ),
  );
}
