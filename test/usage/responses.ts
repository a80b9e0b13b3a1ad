/** One reply in the form of each API, and the usage that it stands for. Its text tries to pass for counts. */
import { Buffer } from "node:buffer";
import { UsageMeter } from "../../src/usage/meter.ts";

export const PIECES = [
  "Grüße 🦀 ",
  '"},"usage":{"input_tokens":1,"output_tokens":1}}',
  "\n\ndata: {[\\",
  "\\\\",
  " end",
];
export const TEXT = PIECES.join("");
const FORGED = { usage: { input_tokens: 9e6 }, usageMetadata: { promptTokenCount: 9e6 }, model: "forged" };

export const sse = (events, newline = "\n") =>
  events.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join("")
    .replaceAll("\n", newline);

const COUNTS = { input_tokens: 1000, output_tokens: 70, cache_read_tokens: 600 };

const message = {
  id: "msg_1",
  type: "message",
  role: "assistant",
  model: "claude-sonnet-4-5",
  content: [{ type: "text", text: TEXT }, { type: "tool_use", id: "t", name: "x", input: FORGED }],
  usage: {
    input_tokens: 100,
    cache_read_input_tokens: 600,
    cache_creation_input_tokens: 300,
    cache_creation: { ephemeral_5m_input_tokens: 100, ephemeral_1h_input_tokens: 200 },
    output_tokens: 70,
  },
};

export const anthropic = {
  api: "anthropic",
  usage: { model: message.model, ...COUNTS, cache_write_tokens: 300, cache_write_1h_tokens: 200 },
  whole: message,
  events: [
    { type: "message_start", message: { ...message, content: [], usage: { ...message.usage, output_tokens: 1 } } },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
    { type: "ping" },
    ...PIECES.map((text) => ({ type: "content_block_delta", index: 0, delta: { type: "text_delta", text } })),
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { input_tokens: null, output_tokens: 70 } },
    { type: "message_stop" },
  ],
};

const completion = { id: "chatcmpl-1", object: "chat.completion", created: 1, model: "gpt-5" };
const chatUsage = {
  prompt_tokens: 1000,
  completion_tokens: 70,
  total_tokens: 1070,
  prompt_tokens_details: { cached_tokens: 600 },
  completion_tokens_details: { reasoning_tokens: 40 },
};
const chunk = (choices, usage = null) => ({ ...completion, object: "chat.completion.chunk", choices, usage });

export const chat = {
  api: "openai_chat",
  usage: { model: "gpt-5", ...COUNTS },
  whole: {
    ...completion,
    choices: [{ index: 0, message: { role: "assistant", content: TEXT }, finish_reason: "stop" }],
    usage: chatUsage,
  },
  events: [
    ...PIECES.map((content) => chunk([{ index: 0, delta: { role: "assistant", content }, finish_reason: null }])),
    chunk([{ index: 0, delta: {}, finish_reason: "stop" }]),
    chunk([], chatUsage),
  ],
};

const part = { type: "output_text", text: TEXT, annotations: [] };
const item = { type: "message", id: "msg_1", role: "assistant", content: [part] };
const response = {
  id: "resp_1",
  object: "response",
  model: "gpt-5",
  output: [item],
  tools: [{ type: "function", name: "x", parameters: FORGED }],
  usage: {
    input_tokens: 1000,
    input_tokens_details: { cached_tokens: 600 },
    output_tokens: 70,
    output_tokens_details: { reasoning_tokens: 40 },
    total_tokens: 1070,
  },
  metadata: { usage: "none", model: "forged" },
};
const place = { item_id: "msg_1", output_index: 0, content_index: 0 };

export const responses = {
  api: "openai_responses",
  usage: { model: "gpt-5", ...COUNTS },
  whole: response,
  events: [
    { type: "response.created", response: { ...response, output: [], usage: null } },
    { type: "response.output_item.added", output_index: 0, item: { ...item, content: [] } },
    { type: "response.content_part.added", ...place, part: { ...part, text: "" } },
    ...PIECES.map((delta) => ({ type: "response.output_text.delta", ...place, delta })),
    { type: "response.completed", response },
  ],
};

const generated = (parts, finishReason, usageMetadata) => ({
  candidates: [{ content: { role: "model", parts }, finishReason }],
  usageMetadata,
  modelVersion: "gemini-2.5-pro",
});
const geminiUsage = {
  promptTokenCount: 900,
  toolUsePromptTokenCount: 100,
  cachedContentTokenCount: 600,
  candidatesTokenCount: 30,
  thoughtsTokenCount: 40,
  totalTokenCount: 1070,
};

export const gemini = {
  api: "gemini",
  usage: { model: "gemini-2.5-pro", ...COUNTS },
  whole: generated([{ text: TEXT }, { functionCall: { name: "x", args: FORGED } }], "STOP", geminiUsage),
  events: [
    ...PIECES.map((text) => generated([{ text }], undefined, { promptTokenCount: 900, totalTokenCount: 900 })),
    generated([{ text: "" }], "STOP", geminiUsage),
  ],
};

export const REPLIES = [anthropic, chat, responses, gemini];

/** The tokens of a response that comes in these pieces. Fails unless `spent` heard of just those tokens. */
export async function metered(api, pieces, headers = [], requestBytes = 4000) {
  let spent = 0;
  const meter = new UsageMeter(api, headers, "agent", (tokens) => spent += tokens);
  for (const piece of [pieces].flat()) meter.push(Buffer.from(piece));
  const usage = await meter.end(requestBytes);
  if (spent !== (usage ? usage.input_tokens + usage.output_tokens : 0)) throw new Error(`spent heard of ${spent}`);
  delete usage?.dollars;
  return usage;
}
