/** The providers' own SDKs read the responses that the meter is tested on, and must find the same counts. */
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import assert from "node:assert/strict";
import OpenAI from "openai";
import { meteredApi } from "../../src/usage/apis.ts";
import { startOrigin } from "../support/origin.ts";
import { anthropic, chat, gemini, metered, responses, sse } from "./responses.ts";

const apiKey = "made-up";
const messages = [{ role: "user", content: "Hello" }];

/** Each makes a call, and gives the model, input and output that its SDK read. */
const CLIENTS = new Map([
  [anthropic, async (baseURL, streamed) => {
    const client = new Anthropic({ baseURL, apiKey, authToken: null }).messages;
    const call = { model: "m", max_tokens: 100, messages };
    const { model, usage } = await (streamed ? client.stream(call).finalMessage() : client.create(call));
    return [
      model,
      usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
      usage.output_tokens,
    ];
  }],
  [chat, async (url, streamed) => {
    const client = new OpenAI({ baseURL: `${url}/v1`, apiKey }).chat.completions;
    const call = { model: "m", messages };
    const { model, usage } = await (streamed ? client.stream(call).finalChatCompletion() : client.create(call));
    return [model, usage.prompt_tokens, usage.completion_tokens];
  }],
  [responses, async (url, streamed) => {
    const client = new OpenAI({ baseURL: `${url}/v1`, apiKey }).responses;
    const call = { model: "m", input: "Hello" };
    const { model, usage } = await (streamed ? client.stream(call).finalResponse() : client.create(call));
    return [model, usage.input_tokens, usage.output_tokens];
  }],
  [gemini, async (baseUrl, streamed) => {
    const client = new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl } }).models;
    const call = { model: "m", contents: "Hello" };
    const { modelVersion, usageMetadata: usage } = streamed
      ? (await Array.fromAsync(await client.generateContentStream(call))).at(-1)
      : await client.generateContent(call);
    const input = usage.promptTokenCount + usage.toolUsePromptTokenCount;
    return [modelVersion, input, usage.totalTokenCount - input];
  }],
]);

for (const [reply, client] of CLIENTS) {
  Deno.test(`the meter knows the call of the SDK for ${reply.api}, and agrees with its counts`, async () => {
    for (const streamed of [false, true]) {
      const body = streamed ? sse(reply.events) : JSON.stringify(reply.whole);
      const headers = { "Content-Type": streamed ? "text/event-stream" : "application/json" };
      const respond = (_, response) => response.writeHead(200, headers).end(body);
      await using origin = await startOrigin({ secure: false, host: "127.0.0.1", respond });

      const read = await client(origin.url, streamed);

      const [{ method, url }] = origin.requests;
      const { model, input_tokens, output_tokens } = await metered(
        meteredApi(method, { path: url.split("?")[0] }),
        body,
      );
      assert.deepEqual([model, input_tokens, output_tokens], read);
    }
  });
}
