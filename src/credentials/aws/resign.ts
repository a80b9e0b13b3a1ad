/** Signs again, with real keys, a request that the agent has signed with its placeholders. */
import type { Buffer } from "node:buffer";
import { isWhole } from "../../http/body_stream.ts";
import { type Header, headerValue, type HttpRequest, isNamed, withoutHeaders } from "../../http/message.ts";
import type { Credential } from "../sources/source.ts";
import { withChunksSigned } from "./chunks.ts";
import {
  ALGORITHM,
  type Canonical,
  canonicalPaths,
  canonicalQuery,
  sha256,
  type Signature,
  signRequest,
} from "./signature.ts";

const PAYLOAD_HEADER = "x-amz-content-sha256";
const SIGNED_CHUNKS = /^STREAMING-AWS4-HMAC-SHA256-PAYLOAD(?:-TRAILER)?$/;
const TOKEN_HEADERS = ["x-amz-security-token", "x-amz-s3session-token"];
/** These may not reach the origin as they are. */
const CONNECTION_HEADERS = ["connection", "expect", "transfer-encoding", "te", "keep-alive", "upgrade"];

/** The request as the agent sent it. `body` is there if `needsBody`. */
export interface Received {
  method: string;
  path: string;
  query: string;
  headers: Header[];
  body?: Buffer;
}

/** What the signature has in the body's place, where the head tells that. */
function declaredPayload({ inQuery, service }: Signature, headers: Header[]): string | undefined {
  return inQuery && service === "s3" ? "UNSIGNED-PAYLOAD" : headerValue(headers, PAYLOAD_HEADER);
}

export const needsBody = (signature: Signature, headers: Header[]): boolean => !declaredPayload(signature, headers);

const pairsOf = (query: string, ...without: string[]): string[] =>
  query.slice(1).split("&").filter((pair) => pair && !without.some((name) => pair.startsWith(`X-Amz-${name}=`)));

/** What the signature covers, if the placeholder made it. It must cover the host, or it could be used at another. */
export function verified(received: Received, signature: Signature, placeholder: string): Canonical | undefined {
  const { method, headers, body = "" } = received;
  const payload = declaredPayload(signature, headers) ?? sha256(body);
  if (!signature.names.includes("host") || payload.endsWith("-EVENTS")) return undefined;
  const query = canonicalQuery(pairsOf(received.query, "Signature"));
  return canonicalPaths(received.path, signature.service).map((path) => ({ method, path, query, payload }))
    .find((canonical) => signRequest(placeholder, signature, canonical, headers) === signature.value);
}

export function sessionTokenOf({ query, headers }: Received): string | undefined {
  return headers.find((header) => TOKEN_HEADERS.some((name) => isNamed(header, name)))?.[1] ??
    (query && new URLSearchParams(query).get("X-Amz-Security-Token") || undefined);
}

/** `changed` says that masking has changed the body. `room` grants the memory for a chunk. */
export function resigned(
  request: HttpRequest,
  agents: Signature,
  covered: Canonical,
  { keyId, value: secret, sessionToken }: Credential,
  { changed, room }: { changed: boolean; room(bytes: number): boolean },
): HttpRequest & { signature: string } {
  const rehashed = changed && isWhole(request.body) && /^[\da-f]{64}$/.test(covered.payload);
  const payload = rehashed ? sha256(request.body as Buffer) : covered.payload;
  const tokenHeader = agents.names.includes(TOKEN_HEADERS[1]) ? TOKEN_HEADERS[1] : TOKEN_HEADERS[0];
  const headers = withoutHeaders(request.headers, ...TOKEN_HEADERS, "authorization")
    .map((header): Header => rehashed && isNamed(header, PAYLOAD_HEADER) ? [header[0], payload] : header);
  if (sessionToken && !agents.inQuery) headers.push([tokenHeader, sessionToken]);
  const present = new Set(headers.map(([name]) => name.toLowerCase()));
  const names = [...new Set([...agents.names, tokenHeader])].filter((name) =>
    present.has(name) && !CONNECTION_HEADERS.includes(name)
  ).sort();
  const signature = { ...agents, names };
  const credential = `${keyId}/${agents.scope}`;

  const [path] = request.target.split("?", 1);
  const query = request.target.slice(path.length);
  if (agents.inQuery) {
    const own = {
      Credential: credential,
      SignedHeaders: names.join(";"),
      ...sessionToken && { "Security-Token": sessionToken },
    };
    const pairs = pairsOf(query, "Signature", "Credential", "SignedHeaders", "Security-Token")
      .concat(Object.entries(own).map(([name, value]) => `X-Amz-${name}=${encodeURIComponent(value)}`));
    const value = signRequest(secret, signature, { ...covered, query: canonicalQuery(pairs), payload }, headers);
    return { ...request, target: `${path}?${pairs.join("&")}&X-Amz-Signature=${value}`, headers, signature: value };
  }
  const value = signRequest(secret, signature, { ...covered, payload }, headers);
  headers.push([
    "Authorization",
    `${ALGORITHM} Credential=${credential}, SignedHeaders=${names.join(";")}, Signature=${value}`,
  ]);
  const body = SIGNED_CHUNKS.test(payload)
    ? withChunksSigned(request.body, secret, { ...signature, value }, room)
    : request.body;
  return { ...request, headers, body, signature: value };
}
