/** Tells from its traffic which well-known agent was observed. Most of its calls at start come only once a run. */
import { headerValue } from "../http/message.ts";
import { parsePolicy, type Policy } from "../policy/policy.ts";
import type { Url } from "../request/url.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";

const AGENTS = ["claude-code", "codex", "gemini-cli", "opencode", "openclaw"];
/** One could be chance: any program may log in at Google, or call OpenAI as Codex does. */
export const MIN_SIGNS = 2;

let presets: Policy | undefined;

/** An agent's preset, with the signs of it in this request: a rule of the preset's own, and the agent's name. */
export function signsOfAgent({ headers }: TrafficRecord, url: Url): { preset: string; signs: string[] } | undefined {
  presets ??= parsePolicy(JSON.stringify({ use: AGENTS }), "the draft");
  const rule = presets.rules.placed(url).find(({ source }) => AGENTS.includes(source!));
  const named = `${headerValue(headers, "user-agent")} ${url.host}`.toLowerCase();
  const isNamed = (preset: string): boolean => named.includes(preset.split("-")[0]);
  const preset = rule?.source ?? AGENTS.find(isNamed);
  return preset ? { preset, signs: [...rule ? [rule.name] : [], ...isNamed(preset) ? [preset] : []] } : undefined;
}

export const isAgent = (preset: string): boolean => AGENTS.includes(preset);
