/** The presets that ship in the binary. Each is a policy file beside this one, whose first line says what it is for. */
import * as z from "zod";
import { github } from "./github.ts";
import { mcp } from "./mcp.ts";
import { apiUrl, regions, registries } from "./parameters.ts";
import { filled, type Variables } from "./template.ts";
import anthropic from "./yaml/anthropic.yaml" with { type: "text" };
import bedrock from "./yaml/bedrock.yaml" with { type: "text" };
import cargo from "./yaml/cargo.yaml" with { type: "text" };
import claudeCode from "./yaml/claude-code.yaml" with { type: "text" };
import codex from "./yaml/codex.yaml" with { type: "text" };
import geminiCli from "./yaml/gemini-cli.yaml" with { type: "text" };
import gemini from "./yaml/gemini.yaml" with { type: "text" };
import go from "./yaml/go.yaml" with { type: "text" };
import maven from "./yaml/maven.yaml" with { type: "text" };
import npm from "./yaml/npm.yaml" with { type: "text" };
import openai from "./yaml/openai.yaml" with { type: "text" };
import openclaw from "./yaml/openclaw.yaml" with { type: "text" };
import opencode from "./yaml/opencode.yaml" with { type: "text" };
import openrouter from "./yaml/openrouter.yaml" with { type: "text" };
import pip from "./yaml/pip.yaml" with { type: "text" };

export interface Preset {
  template: string;
  /** From what a policy gives it to the values of its template's `$variables`. */
  takes: z.ZodType<Variables>;
  /** What it is shown and tested with, where nothing is given. */
  example?: object;
}

const registry = (template: string): Preset => ({
  template,
  takes: z.strictObject({ hosts: registries }),
  example: { hosts: ["registry.example.com"] },
});

/** It takes nothing. `fixed` are lists that spare its template a rule for each item. */
const plain = (template: string, fixed: Variables = {}): Preset => ({
  template,
  takes: z.strictObject({}, "none, since it takes nothing").transform(() => fixed),
});

const GEMINI_CALLS = ["generateContent", "streamGenerateContent", "countTokens"];
const GEMINI_ACCOUNT = ["loadCodeAssist", "onboardUser", "retrieveUserQuota", "fetchAdminControls", "listExperiments"];

export const PRESETS: Record<string, Preset> = {
  "claude-code": plain(claudeCode),
  codex: plain(codex),
  "gemini-cli": plain(geminiCli, { calls: [...GEMINI_CALLS, ...GEMINI_ACCOUNT] }),
  opencode: plain(opencode),
  openclaw: plain(openclaw),
  anthropic: { template: anthropic, takes: z.strictObject({ url: apiUrl("api.anthropic.com") }) },
  openai: { template: openai, takes: z.strictObject({ url: apiUrl("api.openai.com/v1") }) },
  gemini: plain(gemini, { versions: ["v1", "v1beta"], calls: [...GEMINI_CALLS, "embedContent", "batchEmbedContents"] }),
  openrouter: plain(openrouter, { calls: ["chat/completions", "responses", "messages", "embeddings"] }),
  bedrock: { template: bedrock, takes: z.strictObject({ regions }), example: { regions: ["us-east-1"] } },
  github,
  mcp,
  npm: registry(npm),
  pip: registry(pip),
  cargo: registry(cargo),
  go: registry(go),
  maven: registry(maven),
};

/** The policy that a preset stands for. */
export function presetText(name: string, variables: Variables): string {
  return filled(PRESETS[name].template, variables);
}
