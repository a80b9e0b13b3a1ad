/** A week of two agents' traffic, the same for the same seed. Its decisions are scripted: no judge made them. */
import { firstIdAt } from "../../../src/audit/id.ts";
import type { AuditRecord } from "../../../src/audit/record.ts";

const START = Date.parse("2026-01-05T00:00:00Z");
const WEEK_MS = 7 * 86_400_000;
/** Each agent begins a new job after this many records of the log. */
const JOB_RECORDS = 400;
const REPO = "https://api.github.com/repos/acme/app";
const MCP = "https://mcp.example.com/mcp";
const WORDS = "build cache client config core data deploy error log parse queue retry test token util".split(" ");

type Kind = [weight: number, make: () => Partial<AuditRecord>];

const digits = (number: number, length: number): string => number.toString(16).padStart(length, "0");

export function* generateTraffic(count: number, seed = 1): Generator<AuditRecord> {
  let state = seed;
  const random = (): number => (state = Math.imul(state, 1664525) + 1013904223 >>> 0) / 2 ** 32;
  const below = (limit: number): number => Math.floor(random() * limit);
  const hex = (length: number): string => Array.from({ length }, () => below(16).toString(16)).join("");
  const words = (length: number, gap = " "): string =>
    Array.from({ length }, () => WORDS[below(WORDS.length)]).join(gap);
  const read = (rule: string, url: string) => ({ url, rule });
  const post = (url: string, body: object) => ({ method: "POST", url, body: JSON.stringify(body) });
  const tool = (name: string) =>
    post(MCP, {
      jsonrpc: "2.0",
      id: below(1000),
      method: "tools/call",
      params: { name, arguments: { text: words(4) } },
    });
  const judged = (reason: string, decision: "allow" | "deny" = "allow"): Partial<AuditRecord> => {
    const cached = random() < 0.3;
    const [prompt_tokens, completion_tokens, duration_ms] = cached
      ? [0, 0, 0]
      : [700 + below(400), 30, 250 + below(600)];
    const judge = { model: "scripted", prompt_tokens, completion_tokens, duration_ms, cached };
    return { decision, decided_by: "judge", code: "judge", reason, judge, ...decision === "deny" && { status: 403 } };
  };
  const prompt = () => ({ model: "large", messages: [{ role: "user", content: words(40 + below(120)) }] });

  const agents: Record<string, Kind[]> = {
    triage: [
      [300, () => read("github", `${REPO}/issues/${1 + below(9000)}`)],
      [200, () => read("github", `${REPO}/issues/${1 + below(9000)}/comments?per_page=100`)],
      [150, () => read("github", "https://api.github.com/notifications")],
      [100, () => read("github", `${REPO}/issues?state=open&page=${1 + below(30)}`)],
      [100, () => ({ ...post("https://api.anthropic.com/v1/messages", prompt()), rule: "model" })],
      [80, () => ({ ...tool(random() < 0.5 ? "search" : "get_page"), rule: "wiki" })],
      [10, () => ({ ...read("github", `${REPO}/projects`), status: 410 })],
      [
        10,
        () => ({
          ...post(`${REPO}/issues/${1 + below(9000)}/comments`, { body: words(30) }),
          ...judged("It comments on an issue."),
        }),
      ],
      [2, () => ({ ...tool("delete_page"), ...judged("Triage deletes no pages.", "deny") })],
    ],
    coder: [
      [400, () => read("packages", `https://registry.example.com/${words(1 + below(4), "-")}`)],
      [200, () => read("github", `${REPO}/commits/${hex(40)}`)],
      [150, () => read("github", `${REPO}/contents/src/${words(2, "/")}.ts`)],
      [100, () => ({ ...read("github", `${REPO}/actions/runs?branch=main`), status: random() < 0.05 ? 502 : 200 })],
      [100, () => ({ ...post("https://api.openai.com/v1/chat/completions", prompt()), rule: "model" })],
      [
        30,
        () => ({ ...post("https://api.github.com/graphql", { query: "query { viewer { login } }" }), rule: "github" }),
      ],
      [
        8,
        () => ({
          ...post(`${REPO}/pulls`, { title: words(5), body: words(30) }),
          ...judged("It opens a pull request."),
        }),
      ],
      [
        2,
        () => ({
          ...post(`https://paste.example.net/${hex(12)}`, { text: words(30) }),
          ...judged("It uploads code.", "deny"),
        }),
      ],
    ],
  };

  for (let index = 0; index < count; index++) {
    const time = new Date(START + Math.floor((index + random()) / count * WEEK_MS));
    const agent = random() < 0.6 ? "triage" : "coder";
    let left = below(agents[agent].reduce((sum, [weight]) => sum + weight, 0));
    const fields = agents[agent].find(([weight]) => (left -= weight) < 0)![1]();
    yield {
      id: `${firstIdAt(time).slice(0, 14)}7000-8000-${digits(index, 12)}`,
      time: time.toISOString(),
      agent,
      job: `00000000-0000-7000-8000-${digits(Math.floor(index / JOB_RECORDS), 11)}${Number(agent === "coder")}`,
      method: "GET",
      url: "",
      headers: [["User-Agent", `${agent}/1.4`], [fields.body ? "Content-Type" : "Accept", "application/json"]],
      decision: "allow",
      decided_by: "rule",
      code: "rule",
      reason: `Allowed by the rule "${fields.rule}".`,
      policy_hash: "0123456789abcdef",
      status: 200,
      duration_ms: Math.round(200 / (random() + 0.02)) / 10 + (fields.judge?.duration_ms ?? 0),
      bytes_sent: fields.body?.length ?? 0,
      bytes_received: below(20_000),
      label: null,
      ...fields,
    };
  }
}
