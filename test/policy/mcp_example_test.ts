import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT } from "../support/command.ts";
import { decideText, policyOf } from "../support/policy.ts";

const [, example] = /```yaml\n(.*?)```/s.exec(Deno.readTextFileSync(join(ROOT, "docs", "conditions.md")));

function tracker() {
  const server = new McpServer({ name: "tracker", version: "1" });
  for (const name of ["get_issue", "delete_issue"]) {
    server.registerTool(name, {}, () => ({ content: [{ type: "text", text: name }] }));
  }
  return server;
}

for (const [mode, opening] of [["legacy", "initialize"], ["auto", "server/discover"]]) {
  Deno.test(`the manual's MCP example lets a real client that opens with ${opening} call only its tools`, async () => {
    const [policy, server] = [policyOf(example), createMcpHandler(tracker)];
    const [sent, denied] = [[], []];
    async function fetch(url, init) {
      const request = new Request(url, init);
      const [headers, body] = [[...request.headers], await request.clone().text()];
      const { decision } = await decideText(policy, `${request.method} ${request.url}`, { headers, body });
      (decision === "allow" ? sent : denied).push(body && JSON.parse(body).method);
      return decision === "allow" ? server.fetch(request) : new Response("denied", { status: 403 });
    }
    const client = new Client({ name: "agent", version: "1" }, { versionNegotiation: { mode } });

    await client.connect(new StreamableHTTPClientTransport(new URL("https://mcp.example.com/mcp"), { fetch }));
    assert.equal((await client.listTools()).tools.length, 2);
    assert.equal((await client.callTool({ name: "get_issue" })).content[0].text, "get_issue");
    await assert.rejects(client.callTool({ name: "delete_issue" }));
    await client.close();
    await server.close();

    assert.deepEqual([sent[0], denied], [opening, ["tools/call"]]);
  });
}
