/** A rule's `when.mcp`. An allow takes the listed tools and what a client needs to connect; a deny only those tools. */
import { type Header, headerValue } from "../http/message.ts";
import { isJsonObject } from "../json.ts";
import type { BodyView } from "../request/body.ts";
import { bodyParameters, jsonAt } from "../request/parameters.ts";
import type { Comparing } from "./graphql_condition.ts";

export interface McpCondition {
  tools: string[];
}

const CALL = "tools/call";

/** They open and keep a session, list what the server has, and follow a call that was allowed. None runs or reads anything. */
const SESSION = [
  "initialize",
  "server/discover",
  "ping",
  "notifications/*",
  "subscriptions/listen",
  "logging/setLevel",
  "tools/list",
  "prompts/list",
  "resources/list",
  "resources/templates/list",
  "tasks/get",
  "tasks/result",
  "tasks/update",
  "tasks/cancel",
];

export function mcpHolds({ tools }: McpCondition, headers: Header[], body: BodyView, reading: Comparing): boolean {
  const { kind, calls } = bodyParameters(body);
  // Gateways route by these, and may not compare them with the body.
  const [method, name] = [headerValue(headers, "mcp-method"), headerValue(headers, "mcp-name")];
  if (kind === "empty") return !reading.broad && method === undefined;
  return reading.each(kind === "json" ? calls : undefined, (call) => {
    const [methods, names] = [jsonAt(call, ["method"], true), jsonAt(call, ["params", "name"], true)];
    if (reading.broad) {
      return [...methods, method].some((sent) => reading.matches([CALL], sent)) &&
        [...names, name].some((sent) => reading.matches(tools, sent));
    }
    if (!isJsonObject(call) || ![...methods, method ?? call.method].every((sent) => sent === call.method)) return false;
    // A reply to a request of the server's own.
    if (call.method === undefined) return "result" in call || "error" in call;
    if (call.method !== CALL) return reading.matches(SESSION, call.method);
    const tool = isJsonObject(call.params) ? call.params.name : undefined;
    return [...names, name ?? tool].every((sent) => sent === tool) && reading.matches(tools, tool);
  });
}
