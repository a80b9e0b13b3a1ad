/** Where each API puts its model, its counts and its text, as the types of the providers' own SDKs have it. */
import type { ModelApi } from "./apis.ts";
import type { WantedPaths } from "./skimmer.ts";

/** `stream` tells apart the responses that share a WebSocket, and `finish` is any reason for which a model stopped. */
export type EventPart = "type" | "model" | "usage" | "text" | "finish" | "stream";

/** One event of a stream, or a whole response. Its parts are JSON that has not been parsed. */
export type ModelEvent = Partial<Record<Exclude<EventPart, "text">, string>> & { textBytes: number };

export interface TokenCounts {
  input_tokens: number;
  output_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  cache_write_1h_tokens: number;
}

export interface UsageFormat {
  wanted: WantedPaths;
  counts(usage: unknown): Partial<TokenCounts>;
  /** Whether the provider has nothing to add to its counts after this event. */
  isLast(event: ModelEvent): boolean;
}

type Shape = { [key: string]: Shape | EventPart };

function wanted(shape: Shape): WantedPaths {
  return new Map(Object.entries(shape).map(([key, inner]) => [key, typeof inner === "string" ? inner : wanted(inner)]));
}

const member = (value: unknown, key: string): unknown => (value as Record<string, unknown> | undefined)?.[key];

/** More than any call uses, and little enough that sums stay exact. */
const MAX_TOKENS = 1e9;

/** Zero for whatever is no count, so that a response can never give tokens back. */
function count(usage: unknown, ...path: string[]): number {
  const value = path.reduce(member, usage);
  return typeof value === "number" && value > 0 ? Math.min(Math.ceil(value), MAX_TOKENS) : 0;
}

const COUNTED: Shape = { model: "model", usage: "usage" };

const ANTHROPIC: UsageFormat = {
  wanted: wanted({
    ...COUNTED,
    type: "type",
    message: COUNTED,
    content: "text",
    delta: { text: "text", thinking: "text", partial_json: "text" },
  }),
  counts(usage) {
    // The counts at the top leave out compactions and an advisor's turns.
    const iterations = [member(usage, "iterations")].flat();
    const apart = iterations.filter((one) => ["compaction", "advisor_message"].includes(member(one, "type") as string));
    const sum = (...path: string[]) => [usage, ...apart].reduce((all: number, one) => all + count(one, ...path), 0);
    const [read, written] = [sum("cache_read_input_tokens"), sum("cache_creation_input_tokens")];
    return {
      input_tokens: sum("input_tokens") + read + written,
      output_tokens: sum("output_tokens"),
      cache_read_tokens: read,
      cache_write_tokens: written,
      cache_write_1h_tokens: sum("cache_creation", "ephemeral_1h_input_tokens"),
    };
  },
  isLast: ({ type, usage }) => usage !== undefined && type !== '"message_start"',
};

function openaiCounts(usage: unknown, input: string, output: string): Partial<TokenCounts> {
  return {
    input_tokens: count(usage, input),
    // Some providers of this format have reasoning only in the total.
    output_tokens: Math.max(count(usage, output), count(usage, "total_tokens") - count(usage, input)),
    cache_read_tokens: count(usage, `${input}_details`, "cached_tokens"),
    cache_write_tokens: count(usage, `${input}_details`, "cache_write_tokens"),
  };
}

const CHAT_MESSAGE: Shape = {
  content: "text",
  refusal: "text",
  reasoning: "text",
  reasoning_content: "text",
  function_call: "text",
  audio: { transcript: "text" },
  tool_calls: { function: { name: "text", arguments: "text" }, custom: "text" },
};

const OPENAI_CHAT: UsageFormat = {
  wanted: wanted({
    ...COUNTED,
    choices: { delta: CHAT_MESSAGE, message: CHAT_MESSAGE, text: "text", finish_reason: "finish" },
  }),
  counts: (usage) => openaiCounts(usage, "prompt_tokens", "completion_tokens"),
  isLast: ({ usage, finish, textBytes }) => usage !== undefined && (finish !== undefined || textBytes === 0),
};

const OPENAI_RESPONSES: UsageFormat = {
  wanted: wanted({ ...COUNTED, type: "type", stream_id: "stream", response: COUNTED, output: "text", delta: "text" }),
  counts: (usage) => openaiCounts(usage, "input_tokens", "output_tokens"),
  // Until a response has ended, its usage is null.
  isLast: ({ type, usage }) => usage !== undefined || type === '"response.failed"',
};

const GEMINI_RESPONSE: Shape = {
  modelVersion: "model",
  usageMetadata: "usage",
  promptFeedback: { blockReason: "finish" },
  candidates: {
    content: { parts: { text: "text", functionCall: "text", executableCode: "text" } },
    finishReason: "finish",
  },
};

const GEMINI: UsageFormat = {
  // Gemini CLI's backend wraps each response.
  wanted: wanted({ ...GEMINI_RESPONSE, response: GEMINI_RESPONSE }),
  counts: (usage) => ({
    input_tokens: count(usage, "promptTokenCount") + count(usage, "toolUsePromptTokenCount"),
    output_tokens: count(usage, "candidatesTokenCount") + count(usage, "thoughtsTokenCount"),
    cache_read_tokens: count(usage, "cachedContentTokenCount"),
  }),
  isLast: ({ usage, finish }) => usage !== undefined && finish !== undefined,
};

/** Converse has one format. InvokeModel has each vendor's own, and adds Bedrock's counts to the end of a stream. */
const BEDROCK: UsageFormat = {
  wanted: new Map([
    ...ANTHROPIC.wanted,
    ...wanted({
      "amazon-bedrock-invocationMetrics": "usage",
      metadata: { usage: "usage" },
      ...Object.fromEntries(["output", "outputs", "generation", "results", "choices"].map((key) => [key, "text"])),
    }),
  ]),
  counts(usage) {
    const of = (name: string) => Math.max(count(usage, `${name}Tokens`), count(usage, `${name}TokenCount`));
    const [read, written] = [of("cacheReadInput"), of("cacheWriteInput")];
    if (of("input") + of("output") === 0) {
      return (member(usage, "prompt_tokens") ? OPENAI_CHAT : ANTHROPIC).counts(usage);
    }
    return {
      input_tokens: of("input") + read + written,
      output_tokens: of("output"),
      cache_read_tokens: read,
      cache_write_tokens: written,
    };
  },
  isLast: ANTHROPIC.isLast,
};

export const FORMATS: Record<ModelApi, UsageFormat> = {
  anthropic: ANTHROPIC,
  openai_chat: OPENAI_CHAT,
  openai_responses: OPENAI_RESPONSES,
  gemini: GEMINI,
  bedrock: BEDROCK,
};
