import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import zlib from "node:zlib";
import { Sender } from "ws";
import { UsageMeter } from "../../src/usage/meter.ts";
import { costOf } from "../../src/usage/prices.ts";
import { anthropic, chat, gemini, metered, REPLIES, responses, sse } from "./responses.ts";

const SOCKET = [["Upgrade", "websocket"]];
const ENCODERS = {
  identity: Buffer.from,
  gzip: zlib.gzipSync,
  deflate: zlib.deflateSync,
  br: zlib.brotliCompressSync,
  zstd: zlib.zstdCompressSync,
};

const BODIES = [
  ...REPLIES.flatMap((reply) =>
    [
      JSON.stringify(reply.whole),
      `\n ${JSON.stringify(reply.whole, null, 2)}`,
      sse(reply.events),
      `\ufeff: a comment {"\r\n\r\n${sse(reply.events, "\r\n")}data: [DONE]\r\n\r\n`,
      reply.events.map((event) => `${JSON.stringify(event, null, 1).replace(/^/gm, "data:")}\n\n`).join(""),
    ].map((body) => ({ ...reply, body }))
  ),
  { ...gemini, body: JSON.stringify(gemini.events, null, 2) },
  { ...gemini, body: JSON.stringify(gemini.events).replace('"STOP"', "1") },
  { ...gemini, body: sse(gemini.events.map((response) => ({ response, traceId: "1" }))) },
];

const sizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });

function cut(bytes, sizes) {
  const pieces = [];
  for (let at = 0; at < bytes.length;) pieces.push(bytes.subarray(at, at += sizes[pieces.length % sizes.length]));
  return pieces;
}

const frame = (data, opcode = 1, fin = true) => Buffer.concat(Sender.frame(Buffer.from(data), { opcode, fin }));
const frames = (events, more = {}) => events.map((event) => frame(JSON.stringify({ ...event, ...more })));

Deno.test("every form of response gives its counts, byte by byte", async () => {
  for (const { api, body, usage } of BODIES) assert.deepEqual(await metered(api, cut(Buffer.from(body), [1])), usage);
});

Deno.test("the counts are the same in every encoding, wherever a response is cut", async () => {
  const encodings = fc.constantFrom(...Object.keys(ENCODERS));
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...BODIES), encodings, sizes, async ({ api, body, usage }, encoding, sizes) => {
      const pieces = cut(ENCODERS[encoding](body), sizes);
      assert.deepEqual(await metered(api, pieces, [["Content-Encoding", encoding]]), usage);
    }),
    { seed: 21, numRuns: 300 },
  );
});

Deno.test("a hang-up at any byte costs the true counts or an estimate, never nothing", async () => {
  for (const { api, whole, events, usage } of REPLIES) {
    for (const body of [JSON.stringify(whole), sse(events)].map((text) => Buffer.from(text))) {
      for (let length = 0; length < body.length; length++) {
        const got = await metered(api, body.subarray(0, length));
        if (got.estimated) assert.ok(got.input_tokens >= 900, `${api} at ${length}`);
        else assert.deepEqual(got, usage);
      }
    }
  }
});

Deno.test("without include_usage, the estimate follows the text and not the size of its events", async () => {
  const word = { ...chat.events[0], choices: [{ index: 0, delta: { content: " cat" } }] };
  assert.deepEqual(await metered("openai_chat", sse([...Array(500).fill(word), chat.events.at(-2)])), {
    model: "gpt-5",
    input_tokens: 1000,
    output_tokens: 500,
    estimated: true,
  });
});

Deno.test("a compressed stream that breaks off counts all that the agent could read", async () => {
  const delta = { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "word".repeat(10) } };
  const encoders = { gzip: zlib.createGzip, br: zlib.createBrotliCompress, zstd: zlib.createZstdCompress };
  for (const [encoding, create] of Object.entries(encoders)) {
    for (const count of [1, 3000]) {
      const [encoder, pieces] = [create({ params: encoding === "br" ? { 1: 2 } : {} }), []];
      encoder.on("data", (piece) => pieces.push(piece)).write(sse([anthropic.events[0], ...Array(count).fill(delta)]));
      await new Promise((flushed) => encoder.flush(flushed));
      await once(encoder.destroy(), "close");
      assert.deepEqual(
        await metered("anthropic", pieces, [["Content-Encoding", encoding]]),
        { ...anthropic.usage, output_tokens: count * 10, estimated: true },
        `${encoding}, ${count} events`,
      );
    }
  }
});

Deno.test("a response that cannot be read is estimated from its size", async () => {
  for (const encoding of ["identity", "gzip", "compress"]) {
    assert.deepEqual(await metered("gemini", "x".repeat(400), [["Content-Encoding", encoding]]), {
      model: "unknown",
      input_tokens: 1000,
      output_tokens: 100,
      estimated: true,
    });
  }
});

Deno.test("a Gemini response that was asked for without its counts is estimated", async () => {
  const candidates = [{ content: { parts: [{ text: "word".repeat(50) }] }, finishReason: "STOP" }];
  for (const usageMetadata of [undefined, {}, { promptTokenCount: 1000 }, { candidatesTokenCount: 50 }]) {
    const usage = await metered("gemini", JSON.stringify({ candidates, usageMetadata }));
    assert.deepEqual(usage, { model: "unknown", input_tokens: 1000, output_tokens: 50, estimated: true });
  }
});

Deno.test("another service at the same path, a failed response and an idle socket cost nothing", async () => {
  assert.equal(await metered("anthropic", '{"message_uuid":"1","content":"Hello"}'), undefined);
  const failed = { ...responses.events[0], type: "response.failed" };
  assert.equal(await metered("openai_responses", sse([responses.events[0], failed])), undefined);
  assert.equal(await metered("openai_responses", frame("", 8), SOCKET, 8), undefined);
  assert.equal(await metered("openai_responses", frames([{ type: "error", status: 429 }]), SOCKET), undefined);
});

Deno.test("a hang-up before the model's first event costs the request", async () => {
  assert.equal((await metered("anthropic", sse([{ type: "ping" }]))).input_tokens, 1000);
  assert.equal((await metered("openai_responses", frames([{ type: "codex.rate_limits" }]), SOCKET)).input_tokens, 1000);
});

Deno.test("tokens that a provider keeps out of its main counts are added", async () => {
  const iterations = ["compaction", "message"].map((type) => ({ type, input_tokens: 5000, output_tokens: 300 }));
  const compacted = { ...anthropic.whole, usage: { ...anthropic.whole.usage, iterations } };
  assert.deepEqual(await metered("anthropic", JSON.stringify(compacted)), {
    ...anthropic.usage,
    input_tokens: 6000,
    output_tokens: 370,
  });
  const reasoned = { ...chat.whole, usage: { ...chat.whole.usage, total_tokens: 1500 } };
  assert.equal((await metered("openai_chat", JSON.stringify(reasoned))).output_tokens, 500);
});

Deno.test("the counts are found after 20 MB of output in the same event", async () => {
  const output = [{ type: "image_generation_call", result: "A".repeat(20e6) }];
  const body = sse([responses.events[0], { type: "response.completed", response: { ...responses.whole, output } }]);
  assert.deepEqual(await metered("openai_responses", cut(Buffer.from(body), [65536])), responses.usage);
});

Deno.test("a WebSocket's responses are spent one by one, through fragments and pings", async () => {
  const fragmented = responses.events.flatMap((event) => {
    const json = Buffer.from(JSON.stringify({ ...event, padding: event.response && " ".repeat(70_000) }));
    return [frame(json.subarray(0, 9), 1, false), frame('{"', 9), frame("", 0, false), frame(json.subarray(9), 0)];
  });
  await fc.assert(
    fc.asyncProperty(sizes, async (sizes) => {
      const spent = [];
      const meter = new UsageMeter("openai_responses", SOCKET, "agent", (tokens) => spent.push(tokens));
      for (const [i, call] of [fragmented, frames(responses.events)].entries()) {
        for (const piece of cut(Buffer.concat(call), sizes)) meter.push(piece);
        assert.deepEqual(spent, Array(i + 1).fill(1070));
      }
      const usage = { model: "gpt-5", input_tokens: 2000, output_tokens: 140, cache_read_tokens: 1200, calls: 2 };
      assert.deepEqual(await meter.end(100), { ...usage, dollars: await costOf(usage) });
    }),
    { seed: 21, numRuns: 20 },
  );
});

Deno.test("a response that is left unfinished on a WebSocket is estimated, though another one finishes", async () => {
  const [a, b] = ["a", "b"].map((stream_id) => frames(responses.events, { stream_id }));
  const interleaved = a.flatMap((frame, i) => [frame, b[i]]);
  assert.equal((await metered("openai_responses", interleaved, SOCKET)).estimated, undefined);
  const usage = await metered("openai_responses", interleaved.slice(0, -1), SOCKET, 100);
  assert.deepEqual([usage.input_tokens, usage.calls, usage.estimated], [2000, 2, true]);
  assert.ok(usage.output_tokens > 70);
});

Deno.test("no response makes the meter throw or give tokens back", async () => {
  const scraps = fc.constantFrom(
    ...'{}[],:"\\\n',
    ...["data:", '"usage":', '"model":', '"response":', '"iterations":', "null", "\x81\x7f", "\x81\x05"],
    ...['{"usage":{"input_tokens":-5,"output_tokens":1e999,"prompt_tokens":"7","total_tokens":0.5}}'],
  );
  const headers = fc.constantFrom([], SOCKET, [["Content-Encoding", "br"]]);
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...REPLIES),
      fc.array(scraps, { size: "medium" }),
      headers,
      async (reply, all, headers) => {
        const usage = await metered(reply.api, all.map((scrap) => Buffer.from(scrap, "latin1")), headers);
        for (const tokens of usage ? [usage.input_tokens, usage.output_tokens] : []) {
          assert.ok(Number.isSafeInteger(tokens) && tokens >= 0);
        }
      },
    ),
    { seed: 21, numRuns: 500 },
  );
});

Deno.test("a realtime socket's responses are counted", async () => {
  const turn = [
    { type: "response.created", response: { usage: null } },
    { type: "response.output_audio.delta", delta: "AAAA".repeat(100) },
    { type: "response.done", response: { usage: { total_tokens: 12, input_tokens: 7, output_tokens: 5 } } },
  ];
  const events = frames([{ type: "session.created", session: { model: "m" } }, ...turn, ...turn]);
  const { input_tokens, output_tokens, estimated } = await metered("openai_responses", events, SOCKET);
  assert.deepEqual([input_tokens, output_tokens, estimated], [14, 10, undefined]);
});
