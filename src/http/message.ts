/** Messages as both legs and both protocol versions see them. Text is in Latin-1: one character a byte on the wire. */
import { Buffer } from "node:buffer";
import type { Duplex } from "node:stream";

export type Header = [name: string, value: string];

/** A Buffer where the whole body came with its head, which is the common case and needs no stream. */
export type Body = Buffer | AsyncIterable<Buffer>;

export interface Message {
  headers: Header[];
  body: Body;
  /** Filled in by the time that the body ends. */
  trailers: Header[];
}

export interface HttpRequest extends Message {
  method: string;
  /** As it stands in the request line. */
  target: string;
  /** It asks to switch to another protocol. */
  upgrade?: boolean;
}

export interface HttpResponse extends Message {
  status: number;
  reason: string;
  /** Where it switches to another protocol, the connection that now carries that. */
  channel?: Duplex;
}

export const NO_BODY: Buffer = Buffer.alloc(0);

/** Whether a header has this name, which must be in lower case. */
export function isNamed([name]: Header, wanted: string): boolean {
  return name.length === wanted.length && (name.charCodeAt(0) | 0x20) === wanted.charCodeAt(0) &&
    name.toLowerCase() === wanted;
}

/** All of a header's values, joined as HTTP joins them. */
export function headerValue(headers: Header[], name: string): string | undefined {
  let joined: string | undefined;
  for (const header of headers) {
    if (isNamed(header, name)) joined = joined === undefined ? header[1] : `${joined}, ${header[1]}`;
  }
  return joined;
}

/** The lower-case members of a header that holds a list. */
export function headerList(headers: Header[], name: string): string[] {
  return headerValue(headers, name)?.toLowerCase().split(",").map((item) => item.trim()).filter(Boolean) ?? [];
}

export function withoutHeaders(headers: Header[], ...names: string[]): Header[] {
  return headers.filter((header) => !names.some((name) => isNamed(header, name)));
}

/** From Node's form, in which names and values take turns. */
export function paired(fields: string[]): Header[] {
  const headers: Header[] = [];
  for (let i = 0; i < fields.length; i += 2) headers.push([fields[i], fields[i + 1]]);
  return headers;
}

const HOP_BY_HOP = /^(?:connection|keep-alive|upgrade|proxy-(?:connection|authorization|authenticate))$/i;
/** Were `Connection` able to remove these, the two legs would disagree on where a message ends or goes. */
const FRAMING = ["content-length", "transfer-encoding", "host"];

/** The headers that are meant for the far end, in their order and spelling. */
export function endToEnd(headers: Header[]): Header[] {
  const kept = headers.filter(([name]) => !HOP_BY_HOP.test(name));
  if (kept.length === headers.length) return headers;
  const connection = headerValue(headers, "connection");
  if (connection === undefined || /^(?:keep-alive|close)$/i.test(connection)) return kept;
  const named = new Set(headerList(headers, "connection").filter((name) => !FRAMING.includes(name)));
  return kept.filter(([name]) => !named.has(name.toLowerCase()));
}

/** As `endToEnd`, with the upgrade left in its place. Extensions are dropped, since compressed messages cannot be read. */
export function forWebSocket(headers: Header[]): Header[] {
  const kept = new Set(endToEnd(withoutHeaders(headers, "sec-websocket-extensions")));
  return headers.flatMap((header): Header[] => {
    if (isNamed(header, "connection")) return [[header[0], /\bupgrade\b/i.exec(header[1])?.[0] ?? "Upgrade"]];
    if (isNamed(header, "upgrade")) return [[header[0], /\bwebsocket\b/i.exec(header[1])?.[0] ?? "websocket"]];
    return kept.has(header) ? [header] : [];
  });
}

export const CHUNKED: Header = ["Transfer-Encoding", "chunked"];

export function isChunked(headers: Header[]): boolean {
  const codings = headerValue(headers, "transfer-encoding");
  return codings !== undefined && /(?:^|,)\s*chunked[\s,]*$/i.test(codings);
}

/** Whether a response has a body at all, whatever its headers say. */
export function carriesBody(method: string, status: number): boolean {
  return method !== "HEAD" && status >= 200 && status !== 204 && status !== 304;
}

/** Whether the body is messages with a length before each, as gRPC and Connect's streams have. */
export function isFramed(headers: Header[]): boolean {
  return /^application\/(?:grpc|connect\+)/i.test(headerValue(headers, "content-type") ?? "");
}

export function isGrpc(headers: Header[]): boolean {
  return /^application\/grpc/i.test(headerValue(headers, "content-type") ?? "");
}
