/** No call to a model is free under a budget: it is counted, estimated or denied. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { decide } from "../../src/decide/decide.ts";
import { narrowest } from "../../src/decide/narrowest.ts";
import { writtenRequest } from "../../src/request/view.ts";
import { meteredApi } from "../../src/usage/apis.ts";
import { decideText, policyOf } from "../support/policy.ts";
import { anthropic, metered } from "./responses.ts";

const usageOf = (path, body) => metered(meteredApi("POST", { path }), body);
const tokensOf = async (path, body) => {
  const { input_tokens, output_tokens, estimated = false } = await usageOf(path, body);
  return [input_tokens, output_tokens, estimated];
};

/** AWS's event stream, byte by byte. The checksums are not read. */
function awsEvents(events) {
  const headers = Buffer.from("\x0b:event-type\x07\x00\x05chunk");
  const frames = events.map((event) => {
    const frame = Buffer.concat([Buffer.alloc(12, "{"), headers, Buffer.from(`${JSON.stringify(event)}{"{"`)]);
    frame.writeUInt32BE(frame.length);
    frame.writeUInt32BE(headers.length, 4);
    return frame;
  });
  return [...Buffer.concat(frames)].map((byte) => Buffer.of(byte));
}
const wrapped = (events) =>
  awsEvents(events.map((event) => ({ bytes: Buffer.from(JSON.stringify(event)).toString("base64"), p: "abc" })));

Deno.test("Bedrock's calls are counted, whole or streamed", async () => {
  const usage = { inputTokens: 7, outputTokens: 5, cacheReadInputTokens: 100, cacheReadInputTokenCount: 100 };
  const metrics = { "amazon-bedrock-invocationMetrics": { inputTokenCount: 7, outputTokenCount: 5 } };
  const stream = "/model/m/invoke-with-response-stream";

  assert.deepEqual(await tokensOf("/model/m/converse", JSON.stringify({ output: {}, usage })), [107, 5, false]);
  const events = awsEvents([{ delta: { text: "Hello" } }, { stopReason: "end_turn" }, { usage }]);
  assert.deepEqual(await tokensOf("/model/m/converse-stream", events), [107, 5, false]);
  assert.deepEqual(await usageOf("/model/m/invoke", JSON.stringify(anthropic.whole)), anthropic.usage);
  assert.deepEqual(await usageOf(stream, wrapped(anthropic.events)), anthropic.usage);
  assert.deepEqual(await tokensOf(stream, wrapped([{ generation: "a" }, { generation: "b", ...metrics }])), [
    7,
    5,
    false,
  ]);
});

Deno.test("a response without counts is estimated, even one that is no event stream after all", async () => {
  assert.deepEqual(await tokensOf("/model/m/invoke", '{"generation":"12345678"}'), [1000, 2, true]);
  assert.deepEqual(await tokensOf("/v1beta/models/m:embedContent", '{"embedding":{"values":[1]}}'), [1000, 0, true]);
  for (const bytes of [Buffer.alloc(100), Buffer.concat([Buffer.alloc(12), Buffer.alloc(88, 255)])]) {
    assert.deepEqual(await tokensOf("/model/m/converse-stream", bytes), [1000, 25, true]);
  }
});

Deno.test("embeddings are counted", async () => {
  const body = { data: [{ embedding: [0.1] }], model: "m", usage: { prompt_tokens: 8, total_tokens: 8 } };
  assert.deepEqual(await tokensOf("/v1/embeddings", JSON.stringify(body)), [8, 0, false]);
});

Deno.test("a budget denies the calls that cannot be counted, and no others", async () => {
  const [budgeted, open] = [policyOf("mode: observe\nbudget: { tokens: 100 }"), policyOf("mode: observe")];
  const isDenied = async (policy, request) => (await decideText(policy, request)).code === "budget";
  const google = "https://generativelanguage.googleapis.com";
  const vertex = "https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/l/publishers";
  for (
    const request of [
      "POST https://api.anthropic.com/v1/messages/batches",
      "POST https://api.openai.com/v1/%42atches/",
      "POST https://api.openai.com/v1/realtime/calls",
      "POST https://api.mistral.ai/v1/fim/completions",
      `POST ${google}/v1beta/interactions`,
      `POST ${google}/v1beta/models/m:batchGenerateContent`,
      `WEBSOCKET ${google}/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent`,
      `POST ${vertex}/mistralai/models/m:rawPredict`,
      "POST https://bedrock-runtime.us-east-1.amazonaws.com/async-invoke",
    ]
  ) assert.deepEqual([await isDenied(budgeted, request), await isDenied(open, request)], [true, false], request);
  for (
    const request of [
      "GET https://api.openai.com/v1/batches",
      "POST https://api.openai.com/v1/batches/b/cancel",
      "POST https://api.anthropic.com/v1/messages/count_tokens",
      `POST ${vertex}/anthropic/models/count-tokens:rawPredict`,
      `POST ${vertex}/anthropic/models/m:rawPredict`,
      "POST https://shipping.test/v1/batches",
    ]
  ) assert.equal(await isDenied(budgeted, request), false, request);
});

Deno.test("a reset is not offered for a call that no budget lets through", async () => {
  const policy = policyOf("mode: observe\nbudget: { tokens: 100 }");
  const request = writtenRequest("POST", "https://api.openai.com/v1/batches");
  const { reason } = await narrowest(request, policy, await decide(request, policy), (it) => decide(request, it));

  assert.doesNotMatch(reason, /jobs reset/);
  assert.match(reason, /without a budget/);
});
