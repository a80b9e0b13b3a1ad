import { LATENCY_BOUNDS } from "../pipeline/metrics.ts";
import type { ProxyState } from "./backend.ts";

type Sample = [suffix: string, labels: Record<string, string>, value: number];

/** In Prometheus's text format. The counting is done already, and a client library cannot be handed a histogram's counts. */
export function metricsText({ counts, refusedLogins, judgeDown, backlogBytes, droppedLines = {} }: ProxyState): string {
  const agents = [...counts];
  return [
    family(
      "decisions_total",
      "counter",
      "Requests, by their decision and who made it.",
      agents.flatMap(([agent, { decisions }]) =>
        Object.entries(decisions).flatMap(([decision, deciders]) =>
          Object.entries(deciders).map(([decided_by, count]): Sample => ["", { agent, decision, decided_by }, count])
        )
      ),
    ),
    family(
      "logins_refused_total",
      "counter",
      "Logins to the proxy with a wrong token, by the agent that they named, if there is such a one.",
      [...refusedLogins].map(([agent, count]) => ["", { agent }, count]),
    ),
    family(
      "judge_seconds",
      "histogram",
      "The wait for a verdict that was not cached.",
      agents.flatMap(([agent, { latencyBuckets, latencySum }]) => {
        let total = 0;
        const buckets = LATENCY_BOUNDS.map((
          bound,
          at,
        ): Sample => ["_bucket", { agent, le: bound === Infinity ? "+Inf" : `${bound}` }, total += latencyBuckets[at]]);
        return [...buckets, ["_sum", { agent }, latencySum], ["_count", { agent }, total]] as Sample[];
      }),
    ),
    family(
      "judge_tokens_total",
      "counter",
      "Tokens that the judge used.",
      agents.flatMap(([agent, { promptTokens, completionTokens }]): Sample[] => [
        ["", { agent, kind: "prompt" }, promptTokens],
        ["", { agent, kind: "completion" }, completionTokens],
      ]),
    ),
    family(
      "judge_cache_hits_total",
      "counter",
      "Verdicts that were reused.",
      agents.map(([agent, { cached }]) => ["", { agent }, cached]),
    ),
    family("judge_breaker_open", "gauge", "1 while the judge's endpoint counts as down.", [[
      "",
      {},
      Number(judgeDown),
    ]]),
    family("journal_backlog_bytes", "gauge", "Records that wait in the journal for the database.", [[
      "",
      {},
      backlogBytes,
    ]]),
    family(
      "lines_dropped_total",
      "counter",
      "Lines of output that their reader did not take.",
      Object.entries(droppedLines).map(([stream, count]) => ["", { stream }, count]),
    ),
  ].join("");
}

function family(name: string, type: string, help: string, samples: Sample[]): string {
  const lines = samples.map(([suffix, labels, value]) => {
    const pairs = Object.entries(labels).map(([label, text]) =>
      `${label}="${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`
    );
    return `crabtrap_${name}${suffix}${pairs.length > 0 ? `{${pairs}}` : ""} ${value}\n`;
  });
  return `# HELP crabtrap_${name} ${help}\n# TYPE crabtrap_${name} ${type}\n${lines.join("")}`;
}
