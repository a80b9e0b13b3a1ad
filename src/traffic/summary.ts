/** Picks from a tally what a person wants to see. */
import { type CountsByName, type EndpointTally, percentile, ruleOf, type TrafficTally } from "../audit/tally.ts";
import { ACTIONS, DECIDERS } from "../policy/decision.ts";

const TOP = 15;
/** Fewer than these are chance, not noise. */
const MIN_POLLS = 10;
const MIN_FAILURES = 3;

export type AgentStats = ReturnType<typeof summaryOf>;

const latencyOf = (histogram: CountsByName) => ({
  p50: percentile(histogram, 0.5),
  p95: percentile(histogram, 0.95),
  p99: percentile(histogram, 0.99),
});
const each = (keys: readonly string[], counts: CountsByName): CountsByName =>
  Object.fromEntries(keys.map((key) => [key, counts[key] ?? 0]));

/** One for each code, and one with none for what was counted before codes. */
function denialsOf({ endpoint, denied, denials = {}, denial }: EndpointTally & { endpoint: string }) {
  const uncoded = Object.values(denials).reduce((left, { count }) => left - count, denied);
  return [...Object.entries(denials), ["", { ...denial, count: uncoded }] as const]
    .filter(([, { count }]) => count > 0)
    .map(([code, { count, reason, id, quiet = false }]) => ({
      endpoint,
      code: code || null,
      denied: count,
      reason: reason ?? null,
      example_id: id ?? null,
      quiet,
    }));
}

/** Hits that were counted by name alone go to the rule of that name, if there is just one. */
function hitsOf(rules: TrafficTally["rules"]) {
  const named = Map.groupBy([...rules].map(([key, hits]) => ({ ...ruleOf(key), hits })), ({ rule }) => rule);
  return [...named.values()].flatMap((rows) => {
    const known = rows.filter(({ action }) => action);
    return known.length === 1 ? [{ ...known[0], hits: rows.reduce((sum, { hits }) => sum + hits, 0) }] : rows;
  }).filter(({ hits }) => hits > 0)
    .sort((a, b) => b.hits - a.hits || (`${a.rule} ${a.action}` < `${b.rule} ${b.action}` ? -1 : 1));
}

export function summaryOf(agent: string | null, tally: TrafficTally) {
  const { requests = 0, judged = 0, cached = 0, prompt_tokens = 0, completion_tokens = 0 } = tally.totals;
  const endpoints = [...tally.endpoints].sort(([a], [b]) => a < b ? -1 : 1).map(([endpoint, counts]) => ({
    endpoint,
    ...counts,
  }));
  const top = (
    key: "requests" | "polls" | "retries",
    passes: (row: EndpointTally) => boolean = () => true,
  ) => endpoints.filter((row) => row[key] > 0 && passes(row)).sort((a, b) => b[key] - a[key]).slice(0, TOP);
  return {
    agent,
    requests,
    decisions: each(ACTIONS, tally.decisions),
    decided_by: each(DECIDERS, tally.deciders),
    latency_ms: latencyOf(tally.latency),
    judge: {
      requests: judged,
      rate: judged / (requests || 1),
      cached,
      cached_share: cached / (judged || 1),
      prompt_tokens,
      completion_tokens,
      latency_ms: latencyOf(tally.judgeLatency),
    },
    /** Of the agent's own calls to models. */
    usage: each(["input_tokens", "output_tokens", "dollars"], tally.totals),
    endpoints: top("requests").map(({ endpoint, requests, judged, denied, failed }) => ({
      endpoint,
      requests,
      judged,
      denied,
      failed,
    })),
    /** Requests to rare endpoints that were dropped to bound the tally. They are in every total. */
    unlisted_requests: requests - endpoints.reduce((sum, row) => sum + row.requests, 0),
    denials: endpoints.flatMap(denialsOf).sort((a, b) => Number(a.quiet) - Number(b.quiet) || b.denied - a.denied)
      .slice(0, TOP),
    rules: hitsOf(tally.rules),
    noise: {
      polling: top("polls", (row) => row.polls >= MIN_POLLS && row.polls >= row.requests / 2)
        .map(({ endpoint, requests, polls, poll_ms }) => ({
          endpoint,
          requests,
          polls,
          interval_ms: Math.round(poll_ms / polls),
        })),
      retries: top("retries", (row) => row.retries >= MIN_FAILURES).map(({ endpoint, requests, retries }) => ({
        endpoint,
        requests,
        retries,
      })),
      always_failing: top("requests", (row) => row.failed >= MIN_FAILURES && row.failed === row.requests - row.denied)
        .map(({ endpoint, failed }) => ({ endpoint, failed })),
    },
  };
}
