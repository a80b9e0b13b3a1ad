/** What each agent does all day. */
import type { Stats } from "../../traffic/stats.ts";
import type { AgentStats } from "../../traffic/summary.ts";
import { address, get, type Query, type Visit } from "./api.ts";
import { chart } from "./chart.ts";
import { type Child, component, h } from "./dom.ts";
import { anyOf, choice, filters, PERIODS, startOfPeriod, useAgents } from "./filters.ts";
import { dollars, duration, percent, short } from "./format.ts";
import { type Loaded, useLoad } from "./hooks.ts";
import { bar, card, command, counted, empty, figures, grid, heading, link, muted, shown } from "./parts.ts";
import { table } from "./table.ts";

const TOP = 8;

/** With the scope that a link needs, to open what was counted. */
export function useStats({ agent, since }: Query): Loaded<{ stats: Stats; scope: Query }> {
  return useLoad(address("stats", { agent, since }), async (signal) => {
    const scope = { agent, since: startOfPeriod(since) };
    return { stats: await get<Stats>("/api/stats", scope, signal), scope };
  });
}

export const overview = component(({ query }: Visit): Child => [
  heading(
    "Overview",
    filters(
      "#/overview",
      query,
      choice("agent", "Agent", anyOf("All agents", useAgents()), query),
      choice("since", "Period", PERIODS, query),
    ),
  ),
  shown(
    useStats(query),
    ({ stats, scope }) =>
      stats.requests === 0
        ? empty(
          "No requests in this period. Start an agent with ",
          command("crabtrap run -- COMMAND"),
          ", or choose a longer period.",
        )
        : [chart(stats, scope), stats.agents.map((each) => agentSection(each, { ...scope, agent: each.agent }))],
  ),
]);

function agentSection(stats: AgentStats, scope: Query): Child {
  const { agent, requests, decisions, judge, latency_ms, usage } = stats;
  const judged = { ...scope, counted_as: "judged" };
  const [modelTokens, judgeTokens] = [
    usage.input_tokens + usage.output_tokens,
    judge.prompt_tokens + judge.completion_tokens,
  ];
  return [
    h("h2", {}, agent || "Unknown agent", link(address("#/traffic", scope), "See its traffic")),
    figures(
      ["Requests", counted(requests, scope), [counted(decisions.allow, { ...scope, decision: "allow" }), " allowed"]],
      [
        "Denied",
        counted(decisions.deny, { ...scope, decision: "deny" }),
        `${percent(decisions.deny, requests)} of requests`,
      ],
      ["Judged", counted(judge.requests, judged), [
        `${percent(judge.rate)}; `,
        counted(judge.cached, { ...scope, counted_as: "cached" }),
        " from the cache",
      ]],
      ["Median latency", counted(requests, scope, duration(latency_ms.p50)), `p95 ${duration(latency_ms.p95)}`],
      [
        "Judge tokens",
        counted(judgeTokens, judged, short(judgeTokens)),
        judge.latency_ms.p50 !== null &&
        `median ${duration(judge.latency_ms.p50)}, p95 ${duration(judge.latency_ms.p95)}`,
      ],
      [
        "Model tokens",
        counted(modelTokens, { ...scope, counted_as: "model_call" }, short(modelTokens)),
        usage.dollars > 0 && dollars(usage.dollars),
      ],
    ),
    grid(denials(stats, scope), h("div", { class: "stack" }, endpoints(stats, scope), deciders(stats, scope))),
    noise(stats, scope),
  ];
}

const endpoints = ({ endpoints }: AgentStats, scope: Query): Child =>
  card(
    "Top endpoints",
    table([
      ["Endpoint", ({ endpoint }) => endpoint, "wide mono"],
      ["Requests", ({ endpoint, requests }) => counted(requests, { ...scope, endpoint }), "number"],
      ["Judged", ({ endpoint, judged }) => counted(judged, { ...scope, endpoint, counted_as: "judged" }), "number"],
    ], endpoints.slice(0, TOP)),
  );

const denials = ({ denials }: AgentStats, scope: Query): Child =>
  card(
    "Top denials",
    table(
      [
        ["Endpoint and reason", ({ endpoint, reason, example_id }) => [
          h("div", { class: "mono" }, example_id ? link(`#/requests/${example_id}`, endpoint) : endpoint),
          muted(reason),
        ], "wide"],
        ["Denied", ({ endpoint, code, denied }) =>
          counted(denied, { ...scope, decision: "deny", endpoint, code }), "number"],
      ],
      denials.slice(0, TOP),
      "Nothing was denied.",
    ),
  );

const deciders = ({ decided_by, requests }: AgentStats, scope: Query): Child =>
  card(
    "Who decided",
    table([
      ["Decider", ([name]) => name],
      ["Share", ([, decided]) => bar(decided, requests), "share"],
      ["Requests", ([name, decided]) => counted(decided, { ...scope, decided_by: name }), "number"],
    ], Object.entries(decided_by).filter(([, decided]) => decided > 0)),
  );

function noise({ noise }: AgentStats, scope: Query): Child {
  const rows: { endpoint: string; requests: number; kind: string; counted_as?: string }[] = [
    ...noise.polling.map((row) => ({ ...row, kind: `polled every ${duration(row.interval_ms)}` })),
    ...noise.retries.map((row) => ({ ...row, kind: `${percent(row.retries, row.requests)} are retries` })),
    ...noise.always_failing.map(({ endpoint, failed }) => ({
      endpoint,
      requests: failed,
      kind: "always fails",
      counted_as: "failed",
    })),
  ];
  return rows.length > 0 && card(
    "Noise",
    table([
      ["Endpoint", ({ endpoint }) => endpoint, "wide mono"],
      ["Kind", ({ kind }) => muted(kind)],
      [
        "Requests",
        ({ endpoint, requests, counted_as }) => counted(requests, { ...scope, endpoint, counted_as }),
        "number",
      ],
    ], rows.sort((a, b) => b.requests - a.requests).slice(0, TOP)),
  );
}
