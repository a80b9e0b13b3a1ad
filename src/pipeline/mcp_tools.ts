/** Leaves the tools that an agent may not call out of an MCP server's listing, so that it does not try them. */
import { Buffer } from "node:buffer";
import { isJsonObject } from "../json.ts";
import { lazyImport } from "../lazily.ts";
import type { Rule } from "../policy/rules.ts";
import { isListed, resemblesListed } from "../policy/values.ts";
import { LightBody } from "../request/light_body.ts";
import { bodyParameters } from "../request/parameters.ts";
import type { Permit } from "./authorize.ts";

const eventParser = lazyImport(() => import("eventsource-parser"));

const MAX_EVENT_LENGTH = 8 * 1024 * 1024;

/** What rewrites each message in the response to this request, if that asks for the tools under an `mcp` rule. */
export function toolFilter({ view: { url, held }, policy }: Permit): ((message: string) => string) | undefined {
  if (!(held instanceof LightBody)) return undefined;
  const rules = policy.rules.placed(url);
  if (!rules.some(({ action, when }) => action === "allow" && when?.mcp)) return undefined;
  const listings = bodyParameters(held).calls.filter(isJsonObject).filter(({ method }) => method === "tools/list");
  if (listings.length === 0) return undefined;
  return (text) => {
    let message;
    try {
      message = JSON.parse(text);
    } catch {
      return text;
    }
    for (const reply of [message].flat()) {
      if (!listings.some(({ id }) => id === reply?.id) || !Array.isArray(reply.result?.tools)) continue;
      reply.result.tools = reply.result.tools.filter((tool?: { name?: unknown }) => isOffered(tool?.name, rules));
    }
    return JSON.stringify(message);
  };
}

/** A tool stays if some call of it could be allowed or approved, whatever its arguments must be. */
function isOffered(tool: unknown, rules: Rule[]): boolean {
  const lets = ({ action, methods = ["POST"], when }: Rule): boolean => {
    const names = when?.mcp?.tools ?? when?.json?.["params.name"];
    const calls = !when?.mcp && isListed(when?.json?.method ?? ["*"], "tools/call");
    return action !== "deny" && methods.includes("POST") && (names ? isListed(names, tool) : calls);
  };
  const forbids = ({ action, when: { mcp, ...more } = {} }: Rule): boolean =>
    action === "deny" && mcp !== undefined && Object.keys(more).length === 0 && resemblesListed(mcp.tools, tool);
  return rules.some(lets) && !rules.some(forbids);
}

/** An event stream with the data of each event rewritten. */
export async function* withEventsRewritten(
  stream: AsyncIterable<Buffer>,
  rewrite: (data: string) => string,
): AsyncIterable<Buffer> {
  const { createParser } = await eventParser();
  const lines: string[] = [];
  const parser = createParser({
    maxBufferSize: MAX_EVENT_LENGTH,
    onComment: (comment) => lines.push(`: ${comment}\n`),
    onRetry: (ms) => lines.push(`retry: ${ms}\n`),
    onEvent({ event, id, data }) {
      if (event !== undefined) lines.push(`event: ${event}\n`);
      if (id !== undefined) lines.push(`id: ${id}\n`);
      lines.push(`data: ${rewrite(data).replaceAll("\n", "\ndata: ")}\n\n`);
    },
  });
  const decoder = new TextDecoder();
  for await (const chunk of stream) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    if (lines.length > 0) yield Buffer.from(lines.splice(0).join(""));
  }
}
