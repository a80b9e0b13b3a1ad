/** Messages as both legs and both protocol versions see them. Text is in Latin-1: one character a byte on the wire. */
import { Buffer } from "node:buffer";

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
}

export interface HttpResponse extends Message {
  status: number;
  reason: string;
}

export const NO_BODY: Buffer = Buffer.alloc(0);

/** Whether a header has this name, which must be in lower case. */
export function isNamed([name]: Header, wanted: string): boolean {
  return name.length === wanted.length && name.toLowerCase() === wanted;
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
