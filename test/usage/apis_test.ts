import assert from "node:assert/strict";
import * as fc from "fast-check";
import { meteredApi } from "../../src/usage/apis.ts";

const VERTEX = "/v1/projects/p/locations/global/publishers";

const CALLS = [
  ["POST", "/v1/messages", "anthropic"],
  ["POST", "/gateway/anthropic/v1/messages", "anthropic"],
  ["POST", `${VERTEX}/anthropic/models/claude-sonnet-4-5@20250929:streamRawPredict`, "anthropic"],
  ["POST", "/v1/chat/completions", "openai_chat"],
  ["POST", "/v1/completions", "openai_chat"],
  ["POST", "/openai/deployments/mine/chat/completions", "openai_chat"],
  ["POST", "/v1beta/openai/chat/completions", "openai_chat"],
  ["POST", "/v1/responses", "openai_responses"],
  ["POST", "/v1/responses/compact", "openai_responses"],
  ["POST", "/responses", "openai_responses"],
  ["POST", "/openai/responses", "openai_responses"],
  ["GET", "/v1/responses", "openai_responses"],
  ["POST", "/backend-api/codex/responses", "openai_responses"],
  ["GET", "/backend-api/codex/responses", "openai_responses"],
  ["POST", "/v1beta/models/gemini-2.5-pro:generateContent", "gemini"],
  ["POST", `${VERTEX}/google/models/gemini-2.5-pro:streamGenerateContent`, "gemini"],
  ["POST", "/v1/embeddings", "openai_chat"],
  ["POST", "/openai/deployments/mine/embeddings", "openai_chat"],
  ["GET", "/v1/realtime", "openai_responses"],
  ["POST", "/v1beta/models/gemini-embedding-001:batchEmbedContents", "gemini"],
  ["POST", "/model/amazon.nova-pro-v1:0/converse-stream", "bedrock"],
  ["POST", "/bedrock/model/arn:aws:bedrock:us-east-1:1:inference-profile/us.claude/invoke", "bedrock"],
  ["POST", "/v1internal:streamGenerateContent", "gemini"],
];

Deno.test("calls to models are known by their paths", () => {
  for (const [method, path, api] of CALLS) assert.equal(meteredApi(method, { path }), api, path);
});

Deno.test("counting tokens, reading what is stored and other services' messages are no calls", () => {
  for (
    const [method, path] of [
      ["POST", "/v1/messages/count_tokens"],
      ["POST", `${VERTEX}/anthropic/models/count-tokens:rawPredict`],
      ["POST", "/v1/responses/input_tokens"],
      ["POST", "/v1beta/models/gemini-2.5-pro:countTokens"],
      ["POST", "/v1internal:countTokens"],
      ["GET", "/v1/chat/completions"],
      ["GET", "/v1/responses/resp_1"],
      ["POST", "/v1/responses/resp_1/cancel"],
      ["POST", "/api/v10/channels/1/messages"],
      ["GET", "/v1/forms/1/responses"],
      ["GET", "/@scope%2fname"],
    ]
  ) assert.equal(meteredApi(method, { path }), undefined, path);
});

Deno.test("a respelled path is the same call", async () => {
  const escaped = (char) => `%${char.charCodeAt(0).toString(16)}`;
  const spellings = [
    (char) => char,
    (char) => char.toUpperCase(),
    escaped,
    (char) => escaped(char).replace("%", "%25"),
    (char) => char === "/" ? "//" : char,
    (char) => char === "/" ? "/x/../" : char,
  ];
  const choices = fc.array(fc.constantFrom(...spellings), { minLength: 1, maxLength: 20 });
  const endings = fc.constantFrom("", "/", "//", "/.", ";x", "%2f");
  await fc.assert(
    fc.property(fc.constantFrom(...CALLS), choices, endings, ([method, path, api], chosen, ending) => {
      const respelled = [...path.slice(1)].map((char, i) => chosen[i % chosen.length](char)).join("");
      assert.equal(meteredApi(method, { path: `/${respelled}${ending}` }), api);
    }),
    { seed: 21, numRuns: 500 },
  );
});
