import assert from "node:assert/strict";
import zlib from "node:zlib";
import { head } from "../support/client.ts";
import { startModel } from "../support/model.ts";
import { startOrigin } from "../support/origin.ts";
import { startProxy } from "../support/proxy.ts";

const POLICY = { instructions: "Be good.", private: ["localhost"] };

Deno.test("the judge and the record get a decoded copy, and the origin gets the original", async () => {
  await using origin = await startOrigin();
  await using model = await startModel();
  await using proxy = await startProxy(POLICY, { env: model.env });
  const text = `${"long ".repeat(5000)}end`;
  const body = zlib.zstdCompressSync(text);

  for (let i = 0; i < 2; i++) {
    await proxy.fetch(origin.url, { method: "POST", body, headers: { "content-encoding": "zstd" } });
  }

  assert.deepEqual(origin.requests.map((request) => request.body), [body, body]);
  assert.ok(model.calls.some(({ shown }) => shown.part?.text.endsWith("long end")));
  const records = await proxy.records();
  assert.deepEqual(records.map(({ body, judge }) => [body === text, judge.cached, judge.completion_tokens]), [[
    true,
    false,
    40,
  ], [true, true, 0]]);
});

Deno.test("an agent that hangs up cancels its call", async () => {
  const asked = Promise.withResolvers();
  await using origin = await startOrigin();
  await using model = await startModel((_, response) => asked.resolve(response));
  await using proxy = await startProxy(POLICY, { env: model.env });
  const client = await proxy.tunnel(origin);
  await client.send(head("GET /", `Host: ${origin.authority}`));
  const response = await asked.promise;

  client[Symbol.dispose]();

  await new Promise((closed) => response.on("close", closed));
  assert.match((await proxy.decisions(1))[0].reason, /hung up/);
  assert.deepEqual(origin.sockets, []);
});

Deno.test("the default model does not reason, caches its system message, and gets the headers that are set", async () => {
  await using model = await startModel(() => "DENY");
  const env = { CRABTRAP_LLM_URL: model.env.CRABTRAP_LLM_URL, CRABTRAP_LLM_HEADERS: '{"anthropic-workspace-id":"w1"}' };
  for (const options of ['{"temperature":0}', '{"reasoning_effort":"low","prompt_cache_options":null}']) {
    await using proxy = await startProxy(POLICY, { env: { ...env, CRABTRAP_LLM_OPTIONS: options } });
    for (const path of ["a", "b"]) await proxy.fetch(`http://a.test/${path}`);
  }

  const [first, second, reasoning] = model.calls;
  assert.partialDeepStrictEqual(first, {
    reasoning_effort: "none",
    temperature: 0,
    prompt_cache_options: { mode: "explicit" },
    headers: { "anthropic-workspace-id": "w1" },
  });
  assert.deepEqual([second.messages[0], second.prompt_cache_key], [first.messages[0], first.prompt_cache_key]);
  const [{ text, prompt_cache_breakpoint }] = first.messages[0].content;
  assert.deepEqual(prompt_cache_breakpoint, { mode: "explicit" });
  // OpenAI caches no less than 1,024 tokens, and its o200k tokenizer takes 4.1 characters of this prompt for one.
  assert.ok(text.length > 1024 * 4.1);
  assert.deepEqual([reasoning.temperature, reasoning.prompt_cache_key, reasoning.messages[0].content], [
    undefined,
    undefined,
    text,
  ]);
});
