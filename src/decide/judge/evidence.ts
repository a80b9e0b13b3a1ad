/**
 * A request as the judge sees it: JSON objects, so that all of the agent's text is escaped.
 * What does not fit into one goes into further ones, each with the request's head and opening, so nothing is unread.
 */
import { Buffer } from "node:buffer";
import { withBase64AsText } from "../../credentials/base64_text.ts";
import type { Header } from "../../http/message.ts";
import { UnreadableBody } from "../../request/body.ts";
import { withoutPercentEscapes } from "../../request/escapes.ts";
import { meaningOf } from "../../request/headers.ts";
import { steadied } from "../../request/varying.ts";
import type { ShownHead } from "../../request/view.ts";

const KIB = 1024;
const MAX_TEXT_BYTES = 256 * KIB;
const URL_BYTES = 2 * KIB;
const HEADER_BYTES = 4 * KIB;
/** For one header, so that a long one cannot take the room of others. */
const FIELD_BYTES = 512;
const BODY_BYTES = 16 * KIB;
const OPENING_BYTES = 2 * KIB;
const PART_BYTES = BODY_BYTES - OPENING_BYTES;
const OVERLAP_BYTES = KIB;

/** These say who sends the request, and how much of it there is. */
const TELLING_HEADER = /^(?:host|authorization|cookie|x-api-key|origin|referer|content-length|transfer-encoding)$/i;

/** One message for each call. Throws `UnreadableBody` where there is too much text. */
export function evidence(head: ShownHead, bodyText: string): string[] {
  // Text of twice the limit is past it however it decodes, so it is spared the work.
  const plain = (text: string): string => text.length > 2 * MAX_TEXT_BYTES ? text : withBase64AsText(text);
  const [url, body] = [withoutPercentEscapes(head.url), bodyText].map((text) => Buffer.from(plain(text)));
  if (body.length > MAX_TEXT_BYTES) throw new UnreadableBody(`it has more than ${MAX_TEXT_BYTES / KIB} KiB of text`);
  const { headers, leftOut } = fitted(steadied(head.headers).map(([name, value]) => [name, plain(value)]));
  const warnings = [
    url.length > URL_BYTES && `The URL is truncated here; all of its ${url.length} bytes are judged in parts.`,
    leftOut.length > 0 && `${leftOut.length} of the headers did not fit here; they are judged in parts.`,
    body.length > BODY_BYTES && `The body is truncated here; all of its ${body.length} bytes are judged in parts.`,
  ].filter(Boolean);
  const message = (bodyBytes: number, part?: Part): string =>
    JSON.stringify({
      method: head.method,
      url: slice(url, 0, URL_BYTES),
      headers,
      body: slice(body, 0, bodyBytes),
      part,
      warnings: warnings.length > 0 ? warnings : undefined,
    });
  const rest = [
    ...parts("url", url, URL_BYTES),
    ...parts("headers", Buffer.from(leftOut.map((header) => header.join(": ")).join("\n")), 0),
    ...parts("body", body, BODY_BYTES),
  ];
  return [message(BODY_BYTES), ...rest.map((part) => message(OPENING_BYTES, part))];
}

interface Part {
  of: string;
  from_byte: number;
  text: string;
}

/** All that comes after `shown`, in pieces that overlap, so that no sentence is only ever seen cut in two. */
function* parts(of: string, bytes: Buffer, shown: number): Iterable<Part> {
  while (shown < bytes.length) {
    const from_byte = Math.max(0, shown - OVERLAP_BYTES);
    shown = from_byte + PART_BYTES;
    yield { of, from_byte, text: slice(bytes, from_byte, shown) };
  }
}

/** Cut between characters. */
function slice(bytes: Buffer, start: number, end: number): string {
  while ((bytes[start] & 0xc0) === 0x80) start++;
  while ((bytes[end] & 0xc0) === 0x80) end--;
  return bytes.toString("utf8", start, end);
}

/** The first header of each name that matters comes first, and together they always have room. */
function fitted(all: Header[]): { headers: Header[]; leftOut: Header[] } {
  const seen = new Set<string>();
  const matters = ([name]: Header): boolean =>
    (meaningOf(name) !== undefined || TELLING_HEADER.test(name)) && seen.size < seen.add(name.toLowerCase()).size;
  const { first = [], others = [] } = Object.groupBy(all, (header) => matters(header) ? "first" : "others");
  const share = Math.min(FIELD_BYTES, Math.floor(HEADER_BYTES / first.length));
  const [headers, leftOut]: Header[][] = [[], []];
  let room = HEADER_BYTES;
  for (const [index, [name, value]] of [...first, ...others].entries()) {
    const overhead = name.length + '["",""],'.length;
    const kept = slice(Buffer.from(value), 0, Math.max(0, (index < first.length ? share : FIELD_BYTES) - overhead));
    const size = overhead + Buffer.byteLength(kept);
    if (size > room || kept.length < value.length) leftOut.push([name, value]);
    if (size > room) continue;
    headers.push([name, kept]);
    room -= size;
  }
  return { headers, leftOut };
}
