/** Counts one agent's requests. Tallies of adjoining times add up, so that the log can keep them ready. */
import { endpointOf } from "../request/endpoint.ts";
import { shortened } from "../text.ts";
import type { AuditRecord } from "./record.ts";

export type Counted = Partial<AuditRecord> & Pick<AuditRecord, "method" | "url">;
export type CountsByName = Record<string, number>;

/** A request, as far as it takes to see that the next one repeats it. */
type Call = [time: number, urlHash: number, failed: boolean];

export interface EndpointTally {
  requests: number;
  judged: number;
  denied: number;
  failed: number;
  retries: number;
  polls: number;
  /** The sum of the pauses before polls. */
  poll_ms: number;
  first: Call;
  last: Call;
  /** By their code. A tally from before codes has only `denial`, the last one. */
  denials?: Record<string, DenialTally>;
  denial?: Omit<DenialTally, "count">;
}

/** `time`, `id` and `reason` are those of the last. */
export interface DenialTally {
  count: number;
  time: number;
  id?: string;
  reason?: string;
  quiet?: boolean;
}

export interface TrafficTally {
  totals: CountsByName;
  decisions: CountsByName;
  deciders: CountsByName;
  /** Histograms, by the logarithm of the milliseconds. */
  latency: CountsByName;
  judgeLatency: CountsByName;
  /** By `ruleKey`. A tally from before codes has bare names. */
  rules: Map<string, number>;
  endpoints: Map<string, EndpointTally>;
}

const COUNTS = ["totals", "decisions", "deciders", "latency", "judgeLatency"] as const;
const SUMS = ["requests", "judged", "denied", "failed", "retries", "polls", "poll_ms"] as const;
const RETRY_MS = 60_000;
const POLL_MS = 15 * 60_000;
const MAX_TEXT = 300;
const MAX_ENDPOINTS = 10_000;
/** A histogram's steps are 4% apart, from a microsecond up. */
const STEPS = 25;

export function emptyTally(): TrafficTally {
  return {
    totals: {},
    decisions: {},
    deciders: {},
    latency: {},
    judgeLatency: {},
    rules: new Map(),
    endpoints: new Map(),
  };
}

function add(counts: CountsByName, key: string | number, amount: number): void {
  counts[key] = (counts[key] ?? 0) + amount;
}

const stepOf = (ms: number): number => ms > 0.001 ? Math.round(Math.log(ms * 1000) * STEPS) : 0;
const amount = (value: unknown): number => Number.isFinite(value) ? value as number : 0;

export function percentile(histogram: CountsByName, share: number): number | null {
  let left = share * Object.values(histogram).reduce((sum, count) => sum + count, 0);
  for (const [step, count] of Object.entries(histogram)) {
    if (count > 0 && (left -= count) <= 0) return Number((Math.exp(Number(step) / STEPS) / 1000).toPrecision(3));
  }
  return null;
}

/** A record that changes later is `withdrawn` as it was and counted as `amended`, neither of which is a new call. */
export function count(tally: TrafficTally, record: Counted, time: number, change?: "withdrawn" | "amended"): void {
  const { decision, decided_by, rule, judge, duration_ms } = record;
  const sign = change === "withdrawn" ? -1 : 1;
  const judged = Boolean(judge) || decided_by === "judge" || record.answer?.decided_by === "judge";
  const failed = decision !== "deny" && ((record.status ?? 0) >= 400 || record.error !== undefined);
  const { totals } = tally;
  totals.requests = (totals.requests ?? 0) + sign;
  if (decision) add(tally.decisions, decision, sign);
  if (decided_by) add(tally.deciders, decided_by, sign);
  const key = rule && ruleKey((record.answer ?? record).decision, rule);
  if (key) tally.rules.set(key, (tally.rules.get(key) ?? 0) + sign);
  if (typeof duration_ms === "number") add(tally.latency, stepOf(duration_ms), sign);
  if (judged) add(totals, "judged", sign);
  if (judge?.cached) add(totals, "cached", sign);
  else if (judge) {
    add(totals, "prompt_tokens", sign * amount(judge.prompt_tokens));
    add(totals, "completion_tokens", sign * amount(judge.completion_tokens));
    if (Number.isFinite(judge.duration_ms)) add(tally.judgeLatency, stepOf(judge.duration_ms), sign);
  }

  if (record.usage) {
    add(totals, "input_tokens", sign * amount(record.usage.input_tokens));
    add(totals, "output_tokens", sign * amount(record.usage.output_tokens));
    add(totals, "dollars", sign * amount(record.usage.dollars));
  }

  const name = talliedEndpoint(record);
  const call: Call = [time, hashOf(record.url), failed || decision === "deny"];
  let endpoint = tally.endpoints.get(name);
  if (!endpoint) {
    if (tally.endpoints.size >= 2 * MAX_ENDPOINTS) prune(tally, MAX_ENDPOINTS / 2);
    endpoint = {
      requests: 0,
      judged: 0,
      denied: 0,
      failed: 0,
      retries: 0,
      polls: 0,
      poll_ms: 0,
      first: call,
      last: call,
    };
    tally.endpoints.set(detached(name), endpoint);
  } else if (!change) follow(name, endpoint, call, call);
  else if (endpoint.last[0] === time && endpoint.last[1] === call[1]) endpoint.last = call;
  endpoint.requests += sign;
  if (judged) endpoint.judged += sign;
  if (failed) endpoint.failed += sign;
  if (decision !== "deny") return;
  endpoint.denied += sign;
  const reason = record.reason && detached(clipped(record.reason));
  addDenials(
    endpoint,
    record.code ?? "",
    sign > 0 ? { count: 1, time, id: record.id, reason, quiet: record.quiet } : { count: -1, time: -1 },
  );
}

function addDenials(endpoint: EndpointTally, code: string, more: DenialTally): void {
  const known = endpoint.denials?.[code];
  const last = known && known.time > more.time ? known : more;
  // A copy, since the tallies of a minute, an hour and a day may share what is there.
  endpoint.denials = { ...endpoint.denials, [code]: { ...last, count: (known?.count ?? 0) + more.count } };
}

/** A deny and an allow may have one name. */
const ruleKey = (action: string | undefined, name: string): string => action ? `\0${action}\0${name}` : name;

export function ruleOf(key: string): { rule: string; action: string | null } {
  const [, action = null, rule] = /^(?:\0(\w+)\0)?(.*)$/s.exec(key)!;
  return { rule, action };
}

const clipped = (text: string): string => shortened(text, MAX_TEXT);
export const talliedEndpoint = (record: Counted): string => clipped(endpointOf(record));
/** A slice would keep the whole of its long original in memory. */
const detached = (text: string): string => ` ${text}`.slice(1);

function hashOf(text: string): number {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash, 31) + text.charCodeAt(index) | 0;
  return hash;
}

/** Joins a run of calls to those before it. A call to the URL of the one before is a retry or a poll. */
function follow(name: string, endpoint: EndpointTally, first: Call, last: Call): void {
  const [time, url, failed] = endpoint.last;
  const pause = first[0] - time;
  if (url === first[1] && time > 0 && pause >= 0) {
    if (failed && pause <= RETRY_MS) endpoint.retries++;
    else if (!failed && pause <= POLL_MS && name.startsWith("GET ")) {
      endpoint.polls++;
      endpoint.poll_ms += pause;
    }
  }
  if (last[0] >= time) endpoint.last = last;
}

/** Adds a later tally to an earlier one. */
export function merge(into: TrafficTally, later: TrafficTally): void {
  for (const group of COUNTS) for (const key in later[group]) add(into[group], key, later[group][key]);
  for (const [rule, hits] of later.rules) into.rules.set(rule, (into.rules.get(rule) ?? 0) + hits);
  for (const [name, next] of later.endpoints) {
    const endpoint = into.endpoints.get(name);
    if (!endpoint) {
      into.endpoints.set(name, { ...next });
      continue;
    }
    follow(name, endpoint, next.first, next.last);
    for (const key of SUMS) endpoint[key] += next[key];
    for (const [code, denials] of Object.entries(next.denials ?? {})) addDenials(endpoint, code, denials);
    if (next.denial && next.denial.time >= (endpoint.denial?.time ?? 0)) endpoint.denial = next.denial;
  }
  if (into.endpoints.size >= 2 * MAX_ENDPOINTS) prune(into, MAX_ENDPOINTS / 2);
}

/** Keeps so many of the busiest endpoints and of the most denied. Among equals the newest stay, so that they can grow. */
export function prune(tally: TrafficTally, keep: number): void {
  if (tally.endpoints.size <= 2 * keep) return;
  const top = (key: "requests" | "denied") =>
    [...tally.endpoints].filter(([, endpoint]) => endpoint[key] > 0)
      .sort(([, a], [, b]) => b[key] - a[key] || b.last[0] - a.last[0]).slice(0, keep);
  tally.endpoints = new Map([...top("requests"), ...top("denied")]);
}
