import * as fc from "fast-check";
import { deepStrictEqual as deepEqual, ok, strictEqual as equal } from "node:assert";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { WebSocketServer } from "ws";
import { readJsonDocument } from "../../src/json.ts";
import { hostedIn, hostedInJson } from "../../src/request/hosted.ts";
import { eventually } from "../support/command.ts";
import { startInProcess } from "../support/in_process.ts";
import { startOrigin } from "../support/origin.ts";
import { frame, handshake } from "../support/websocket.ts";

const URL = "https://example.com/a";
const image = { type: "image", source: { type: "url", url: URL } };
const saying = (...content) => ({ messages: [{ role: "user", content }] });

Deno.test("what a call asks its provider to do is found in each API's spelling", () => {
  for (
    const [names, call] of [
      ["web_fetch web_search", { tools: [{ type: "web_search_20250305" }, { type: "web_fetch_20250910" }] }],
      ["mcp", { mcp_servers: [{ url: URL }] }],
      ["code_execution", { container: { skills: [] } }],
      ["url", saying(image)],
      ["url", saying({ type: "tool_result", content: [{ type: "document", source: { content: [image] } }] })],
      ["url", saying({ type: "image_url", image_url: { url: URL } })],
      ["url", saying({ type: "image_url", image_url: { url: "data:,", URL } })],
      ["url", saying({ type: "file", file: { file_data: URL } })],
      ["url", saying({ type: "file", file: { file_data: `${" ".repeat(50)}${URL}` } })],
      ["url", { input: [{ type: "function_call_output", output: [{ type: "input_file", file_url: URL }] }] }],
      ["url", { type: "tool_use", input: [{ content: [{ image_url: URL }] }] }],
      ["mcp", { input: [{ type: "additional_tools", tools: [{ type: "namespace", tools: [{ type: "mcp" }] }] }] }],
      ["mcp", { type: "response.create", Tools: { TYPE: "mcp" } }],
      ["shell", { tools: [{ type: "shell", environment: { type: "container_auto" } }] }],
      ["web_search", { tools: [{ type: "web_search", externalWebAccess: false }] }],
      ["cached_web_search", { tools: [{ type: "web_search", external_web_access: false }] }],
      ["stored_prompt", { prompt: { id: "pmpt_1" } }],
      ["web_search", { model: "gpt-4o-search-preview" }],
      ["web_search", { models: ["a/b", "a/b:online"] }],
      ["google_search url_context", { tools: [{ functionDeclarations: [], googleSearch: {} }, { url_context: {} }] }],
      ["input_schema url_context", { tools: [{ input_schema: {}, urlContext: {} }] }],
      ["url", { contents: [{ parts: [{ functionResponse: { parts: [{ fileData: { fileUri: URL } }] } }] }] }],
      ["url", saying({ image: { source: { s3Location: { uri: "s3://a/b" } } } })],
      ["next_years_tool", { tools: [{ type: "next_years_tool" }] }],
      ["unknown", { tools: [{ type: "a*\n" }] }],
    ]
  ) {
    deepEqual(hostedIn(call), names.split(" "), JSON.stringify(call));
  }
});

Deno.test("whatever a client's own tools take and give, a call asks for nothing", async () => {
  const keys = fc.constantFrom("tools", "source", "url", "image_url", "type", "container", "model", "mcp_servers");
  await fc.assert(
    fc.property(fc.object({ key: keys, values: [fc.constant(URL)] }), (data) => {
      for (
        const call of [
          { ...saying({ type: "tool_use", input: data }), tools: [{ name: "a", input_schema: data }], mcp_servers: [] },
          { tools: [{ type: "function", parameters: data }], text: { format: { schema: data } } },
          { contents: [{ parts: [{ functionCall: { args: data } }, { functionResponse: { response: data } }] }] },
          saying({ toolUse: { input: data } }, { toolResult: { content: [{ json: data }] } }),
          saying({ image_url: { url: "data:image/png;base64,AA", detail: "low" } }, { file: { file_data: "AAAA" } }),
          saying({ type: "text", text: URL, citations: [{ url: URL }] }, { source: { type: "base64", data: "AA" } }),
        ]
      ) {
        deepEqual(hostedIn(call), []);
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});

Deno.test("a `type` that is no string makes nothing a tool's own data", () => {
  for (const type of [["tool_use"], { toString: 1 }]) deepEqual(hostedIn(saying({ type, input: image })), ["url"]);
});

Deno.test("a call asks for the same, and is as unreadable, whether or not its prose is parsed", async () => {
  const key = fc.constantFrom(
    ..."content text data output system Content tools type source url image_url file_data model prompt id".split(" "),
    ',"content',
  );
  const pad = "a".repeat(256);
  const words = fc.constantFrom(URL, "data:", "@preset/", "tool_use", '"', "\\", "\n", "\x01", "é", '","text":"');
  const text = fc.tuple(words, fc.constantFrom("", pad), words).map((parts) => parts.join(""));
  const damage = fc.option(fc.tuple(fc.nat(), fc.constantFrom("\\", '"', "\n", "\\u12", "\\u00e9", "\\x", "\x7f")));
  const outcomes = new Set();
  await fc.assert(
    fc.property(fc.object({ key, values: [text], maxDepth: 3 }), fc.nat(1), damage, (call, indent, damage) => {
      let json = JSON.stringify(call, null, indent);
      if (damage) json = json.slice(0, damage[0] % json.length) + damage[1] + json.slice(damage[0] % json.length);
      const parsed = hostedIn(readJsonDocument(json)?.value);
      deepEqual(hostedInJson(Buffer.from(json)), parsed);
      outcomes.add(parsed && parsed.length > 0);
    }),
    { seed: 1, numRuns: 1000 },
  );
  equal(outcomes.size, 3);
});

Deno.test("a call that is no object, or is nested too deeply, cannot be read", () => {
  const deep = JSON.parse(`${'{"a":'.repeat(40)}1${"}".repeat(40)}`);
  for (const call of [undefined, "text", [{}], deep, { tools: [[{ type: "mcp" }]] }]) equal(hostedIn(call), undefined);
});

for (
  const [code, message] of [
    ["no_rule", '{"tools":[{"type":"mcp"}]}'],
    ["unreadable", '{"tools":[{"type":"mcp"}],"tools":[]}'],
    ["unreadable", '{"tools":[{"type":"mcp"}],"a":NaN}'],
  ]
) {
  Deno.test(`over a WebSocket, ${message} never leaves`, async () => {
    await using origin = await startOrigin({ secure: false });
    const sockets = new WebSocketServer({ server: origin.server });
    const [received, connected] = [[], once(sockets, "connection")];
    await using proxy = await startInProcess({
      private: [origin.authority],
      allow: { prefix: origin.url, methods: "WEBSOCKET", when: { hosted: "web_search" } },
    });
    using client = await proxy.connect();
    await client.send(handshake(origin).replace("GET /", `GET ${origin.url}/`));
    const [socket] = await connected;
    const closed = once(socket.on("error", () => {}).on("message", (data) => received.push(`${data}`)), "close");
    const allowed = '{"tools":[{"type":"web_search"}]}';

    await client.send(frame(allowed.slice(0, 9), 0x01) + frame("ping", 0x89) + frame(allowed.slice(9), 0x80));
    await eventually(() => received.length > 0);
    await client.send(frame(message.slice(0, 20), 0x01) + frame(message.slice(20), 0x80));
    await closed;

    deepEqual(received, [allowed]);
    ok(await eventually(() => proxy.records[0].code === code));
  });
}
