/** The few responses that the proxy reads or changes for the sake of git, GitHub and MCP. */
import { Buffer } from "node:buffer";
import { asStream, isWhole } from "../http/body_stream.ts";
import { decodedStream, EncodingError, encodingsOf } from "../http/encoding.ts";
import { headerValue, type HttpResponse, withoutHeaders } from "../http/message.ts";
import { gathered } from "../http/small_body.ts";
import { readJson } from "../json.ts";
import type { Permit } from "./authorize.ts";
import { advertisesPush, withoutThinPacks } from "./git_responses.ts";
import { toolFilter, withEventsRewritten } from "./mcp_tools.ts";
import { bindsNodes, nodeLearner } from "./node_ids.ts";

/** A larger one passes as it is. */
const MAX_JSON_BYTES = 2 * 1024 * 1024;

type Change = (content: AsyncIterable<Buffer>) => AsyncIterable<Buffer>;

export function adapted(permit: Permit, response: HttpResponse): HttpResponse {
  const change = response.status === 200 && changeFor(permit, response);
  if (!change) return response;
  try {
    const body = change(asStream(decodedStream(response.body, encodingsOf(response.headers))));
    return { ...response, headers: withoutHeaders(response.headers, "content-encoding", "content-length"), body };
  } catch (error) {
    if (error instanceof EncodingError) return response;
    throw error;
  }
}

function changeFor(permit: Permit, response: HttpResponse): Change | undefined {
  const { view, context } = permit;
  if (view.method === "GET" && advertisesPush(view, response)) return withoutThinPacks;
  if (!view.held) return undefined;
  const learn = bindsNodes(context) && nodeLearner(view);
  if (learn) return (content) => withWhole(content, (bytes) => (learn(readJson(bytes.toString())), bytes));
  const filter = toolFilter(permit);
  if (!filter) return undefined;
  return /^text\/event-stream/i.test(headerValue(response.headers, "content-type") ?? "")
    ? (content) => withEventsRewritten(content, filter)
    : (content) => withWhole(content, (bytes) => Buffer.from(filter(bytes.toString())));
}

async function* withWhole(content: AsyncIterable<Buffer>, change: (bytes: Buffer) => Buffer): AsyncIterable<Buffer> {
  const body = await gathered(content, MAX_JSON_BYTES);
  yield* isWhole(body) ? [change(body)] : body;
}
