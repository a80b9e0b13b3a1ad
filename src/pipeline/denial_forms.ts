/** Puts a denial where the client that gets it will print it. Few print the body of a 403. */
import { headerValue, type HttpResponse } from "../http/message.ts";
import type { Decision } from "../policy/decision.ts";
import type { RequestView } from "../request/view.ts";
import { shortened } from "../text.ts";
import { pushRefusal } from "./git_responses.ts";
import {
  denialContent,
  denialResponse,
  denialText,
  type Denied,
  jsonResponse,
  OWN_HOST,
  typedResponse,
} from "./responses.ts";

const MAX_CALL_BYTES = 64 * 1024;
const MAX_HEAD_TEXT = 500;
/** In JSON-RPC's range for a server's own errors, and none that MCP gives a meaning. */
const RPC_DENIED = -32090;

/** With the services that take forms, these answer in XML, and their clients fail on anything else. */
const AWS_XML = ["s3", "route53", "cloudfront"];

const MODEL_SDK = /^(?:OpenAI|AsyncOpenAI|Anthropic|claude-cli|codex|GeminiCLI|google-genai)|\bai-sdk\//;

export async function denialFor(request: RequestView, decision: Decision, record: Denied): Promise<HttpResponse> {
  const response = await formFor(request, decision, record);
  // pip, pnpm, Maven, wget and Python's own clients print only the status line.
  return { ...response, reason: `${response.reason}: ${forHead(denialText(decision, record))}` };
}

async function formFor(request: RequestView, decision: Decision, record: Denied): Promise<HttpResponse> {
  const header = (name: string): string => headerValue(request.headers, name) ?? "";
  const [client, accept] = [header("user-agent"), header("accept")];
  const [message, status] = [denialText(decision, record), decision.status ?? 403];

  const rejectedRefs = pushRefusal(request, decision.reason, message);
  if (rejectedRefs) return rejectedRefs;
  const aws = /^AWS4-.{0,200}?\/([\w-]+)\/aws4_request/.exec(header("authorization"))?.[1];
  if (aws && (AWS_XML.includes(aws) || header("content-type").includes("urlencoded"))) {
    return typedResponse(status, "text/xml", asAwsXml(aws, message));
  }
  if (client.startsWith("Claude-User")) return asRedirect(message);
  if (MODEL_SDK.test(client) && !client.includes("mcp")) {
    // At 426 Codex turns to HTTPS at once. At any other status it first tries five more times.
    if (request.websocket && client.startsWith("codex")) return denialResponse({ ...decision, status: 426 }, record);
    return denialResponse(decision, record, { type: "error", error: { type: "denied_by_crabtrap", message } });
  }
  if (request.method === "POST" && accept.includes("application/json") && accept.includes("text/event-stream")) {
    return await asRpcError(request, decision, record) ?? denialResponse(decision, record);
  }
  if (client.startsWith("pip/") && accept.includes("text/html") && status === 403) return asSkippedPage(message);
  // git shows a plain text as `remote:` lines. Go sends the name of its library, but asks a module proxy for `/@v/`.
  if (
    client.startsWith("git/") || (client.startsWith("Go-http-client") && /\/@(?:v\/|latest$)/.test(request.url.path))
  ) {
    return typedResponse(status, "text/plain; charset=utf-8", message);
  }
  return denialResponse(decision, record, /^(?:npm|yarn)\//.test(client) ? { error: message } : undefined);
}

/** An MCP client takes a 403 for a missing login, so a call that has an id is answered in its own protocol. */
async function asRpcError(request: RequestView, decision: Decision, record: Denied): Promise<HttpResponse | undefined> {
  if (headerValue(request.headers, "content-encoding") !== undefined) return undefined;
  const call = await request.source.read(MAX_CALL_BYTES).then(({ text }) => JSON.parse(text)).catch(() => undefined);
  if (call?.jsonrpc !== "2.0" || !["string", "number"].includes(typeof call.id)) return undefined;
  const error = { code: RPC_DENIED, message: denialText(decision, record), data: denialContent(decision, record) };
  return jsonResponse(200, { jsonrpc: "2.0", id: call.id, error });
}

function asAwsXml(service: string, message: string): string {
  const text = forHead(message).replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);
  const error = `<Error><Code>AccessDenied</Code><Message>${text}</Message></Error>`;
  if (service === "s3") return error;
  return service === "ec2"
    ? `<Response><Errors>${error}</Errors></Response>`
    : `<ErrorResponse>${error}</ErrorResponse>`;
}

/** pip hides every 4xx from an index, and says "No matching distribution". It does print a type that it cannot read. */
function asSkippedPage(message: string): HttpResponse {
  const type = `text/plain; note="${forHead(message).replace(/["\\]/g, "'")}"`;
  return typedResponse(300, type, message, [["Cache-Control", "no-store"]]);
}

/** Claude Code's WebFetch tells the model only the status of a failure. It does show where a redirect leads. */
function asRedirect(message: string): HttpResponse {
  const words = encodeURI(`${forHead(message)} Do not follow this redirect.`).replaceAll("%20", "+");
  return typedResponse(303, "text/plain", message, [["Location", `https://${OWN_HOST}/denied?${words}`]]);
}

/** A reason may be the judge's words, or quote the agent's. The end says what to do, so the middle is cut. */
function forHead(text: string): string {
  const kept = text.length > MAX_HEAD_TEXT ? shortened(text, MAX_HEAD_TEXT - 100) + text.slice(-100) : text;
  return kept.replace(/[^ -~]+/g, "?");
}
