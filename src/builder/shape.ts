/** What a rule for a past request would have to say. */
import { closedJson } from "../json.ts";
import { globLiteral } from "../policy/pattern.ts";
import { IDENTIFIER } from "../request/path.ts";
import { BodyView, UnreadableBody } from "../request/body.ts";
import { isIdentifier } from "../request/endpoint.ts";
import { hostedInBody } from "../request/hosted.ts";
import { isModelCall } from "../request/model_api.ts";
import { type Operation, operationIn, queryNames } from "../request/operation.ts";
import { narrowReading } from "../request/path.ts";
import type { Url } from "../request/url.ts";
import { sourceOf, spelledRequest } from "../request/view.ts";
import type { TrafficRecord } from "../traffic/traffic.ts";
import { namesOwner, onlyReads } from "./vocabulary.ts";

const MAX_PATH_LENGTH = 500;
const LEARNT_METHOD = /^(?:GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE|WEBSOCKET)$/;

/** Spares the search for credentials, which have no part in a shape. */
const SEARCHED = { leaks: [], foreignCredential: false };

export type Kind = "model" | "read" | "write";

export interface Shape {
  url: Url;
  method: string;
  /** As a glob spells them. */
  segments: string[];
  operation?: Operation;
  kind: Kind;
}

/** Nothing for a request that no rule could take. */
export function shapeOf(
  { method: sent, url: text, headers, body = "", body_partial, hosted }: TrafficRecord,
): Shape | undefined {
  const view = new BodyView(body_partial ? closedJson(body) : body, headers);
  const { url, websocket, method: plain } = spelledRequest(sent, text, headers, {
    ...sourceOf(view),
    findings: SEARCHED,
  });
  const method = websocket ? "WEBSOCKET" : plain;
  if (url.fault || !LEARNT_METHOD.test(method) || url.path.length > MAX_PATH_LENGTH || !narrowReading(url.path)) return;
  const segments = url.path.slice(1).split("/").map((_, at, all) => globSegment(url.host, all, at));
  try {
    if (method === "POST" && isModelCall(url)) {
      // A record lists its hosted tools only where the proxy looked for them.
      const operation = modelOperation(hosted ?? hostedInBody(view));
      return { url, method, segments, operation, kind: "model" };
    }
    const operation = websocket && isModelCall(url) ? modelOperation(hosted) : operationIn(url, headers, view);
    const names = queryNames(url);
    const kind = names && onlyReads(method, url, names, operation) ? "read" : "write";
    return names && { url, method, segments, operation, kind };
  } catch (error) {
    if (!(error instanceof UnreadableBody)) throw error;
  }
}

/** Only the tools that were seen, so a call that cannot be read earns none. */
function modelOperation(hosted: string[] = []): Operation {
  return { name: `hosted ${hosted.join() || "none"}`, when: { hosted }, reads: false };
}

function globSegment(host: string, segments: string[], at: number): string {
  const text = segments[at];
  if (isIdentifier(text) && !namesOwner(host, segments, at)) {
    return IDENTIFIER.test(text) ? "{id}" : text.replace(/[^_-]+$/, "*");
  }
  return globLiteral(text);
}
