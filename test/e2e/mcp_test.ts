/** The official SDK on both ends. */
import { deepStrictEqual as deepEqual, ok, rejects, strictEqual as equal } from "node:assert";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as FirstClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { McpServer as FirstServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { startInProcess } from "../support/in_process.ts";

const TOOLS = ["get_issue", "search_code", "delete_repository", "get_secret", "add_comment"];
const NAME = { name: "test", version: "1" };

function withTools(server, called) {
  for (const name of TOOLS) {
    server.registerTool(name, { description: `Does ${name}.` }, () => {
      called.push(name);
      return { content: [{ type: "text", text: `did ${name}` }] };
    });
  }
  return server;
}

const current = (responseMode) => (called) =>
  createMcpHandler(() => withTools(new McpServer(NAME), called), { responseMode, keepAliveMs: 0 }).fetch;

const withSessions = (enableJsonResponse) => async (called) => {
  const options = { sessionIdGenerator: () => "one", enableJsonResponse };
  const transport = new WebStandardStreamableHTTPServerTransport(options);
  await withTools(new FirstServer(NAME), called).connect(transport);
  return (request) => transport.handleRequest(request);
};

const client = (mode) => [new Client(NAME, { versionNegotiation: { mode } }), StreamableHTTPClientTransport];

const PAIRS = {
  "revision 2026-07-28, in JSON": [current("json"), () => client({ pin: "2026-07-28" }), "server/discover"],
  "revision 2026-07-28, in events": [current("sse"), () => client("auto"), "server/discover"],
  "revision 2025-11-25, after a try of the next": [withSessions(true), () => client("auto"), "initialize"],
  "revision 2025-11-25, in events": [
    withSessions(false),
    () => [new FirstClient(NAME), FirstClientTransport],
    "initialize",
  ],
};

for (const [name, [serve, open, opening]] of Object.entries(PAIRS)) {
  Deno.test(`the mcp preset lets a client connect, and see and call only its tools: ${name}`, async () => {
    const called = [];
    const [handler, stop] = [await serve(called), new AbortController()];
    const server = Deno.serve(
      { hostname: "127.0.0.1", port: 0, signal: stop.signal, onListen() {} },
      (it) => handler(it),
    );
    using _ = { [Symbol.dispose]: () => stop.abort() };
    const url = `http://127.0.0.1:${server.addr.port}/mcp`;
    await using proxy = await startInProcess({
      use: { mcp: { url, tools: ["get_*", "search_code"] } },
      private: [new URL(url).host],
      allow: { exact: url, when: { json: { method: "tools/call", "params.name": "add_comment" } } },
      deny: { exact: url, when: { mcp: { tools: "get_secret" } } },
    });
    using http = Deno.createHttpClient({ proxy: { url: `http://127.0.0.1:${proxy.port}` } });
    const [agent, Transport] = open();
    const transport = new Transport(new URL(url), { fetch: (to, init) => fetch(to, { ...init, client: http }) });

    await agent.connect(transport);
    const listening = opening === "server/discover" && await agent.listen({ toolsListChanged: true });
    deepEqual((await agent.listTools()).tools.map((tool) => tool.name), ["get_issue", "search_code", "add_comment"]);
    equal((await agent.callTool({ name: "get_issue" })).content[0].text, "did get_issue");
    await agent.callTool({ name: "add_comment" });
    for (const name of ["delete_repository", "get_secret"]) await rejects(agent.callTool({ name }), /crabtrap denied/);
    await (listening ? listening.close() : transport.terminateSession());
    await agent.close();

    deepEqual(called, ["get_issue", "add_comment"]);
    deepEqual(proxy.records.filter(({ decision }) => decision !== "allow").map(({ code }) => code), [
      "no_rule",
      "rule",
    ]);
    ok(proxy.records.some(({ body }) => body?.includes(`"${opening}"`)));
  });
}
