/** Gives the agent its placeholder wherever a response holds a real value, in any spelling that the scanner reads. */
import { Buffer } from "node:buffer";
import { isWhole } from "../http/body_stream.ts";
import { hasNul } from "../http/slices.ts";
import { type Body, type Header, headerValue, type HttpResponse, isFramed, NO_BODY } from "../http/message.ts";
import { type Listener, Replacement } from "./scan_stream.ts";
import type { KnownSecret, Scanner } from "./scanner.ts";
import { WideStream } from "./wide_stream.ts";

/** More than the longest spelling of the first characters that a scan lets through. */
const HELD_BYTES = 256;

/** The `scanner` is one without formats, and the response's body is not compressed. */
export function withoutEchoes(response: HttpResponse, scanner: Scanner): HttpResponse {
  const trailers: Header[] = [];
  const ended = (): unknown => trailers.push(...scrubbedFields(response.trailers, scanner));
  const sized = headerValue(response.headers, "content-length") !== undefined;
  const body = sized && !isWhole(response.body) ? cutBeforeValues(response.body, scanner) : response.body;
  return {
    ...response,
    reason: scrubbedText(response.reason, scanner),
    headers: scrubbedFields(response.headers, scanner),
    body: scrubbed(body, scanner, !sized && !isFramed(response.headers), ended),
    trailers,
  };
}

/** Unless it `resizes`, a placeholder is cut or padded to the length of the value, as frames and gRPC's messages need. */
export function scrubber(scanner: Scanner, resizes: boolean = false): WideStream {
  return new WideStream(scanner, standIn(resizes), standIn(false));
}

export function scrubbed(body: Body, scanner: Scanner, resizes: boolean = false, ended?: () => void): Body {
  const stream = scrubber(scanner, resizes);
  if (!isWhole(body)) return scrubbedStream(body, stream, ended);
  ended?.();
  return scanner.find(body).length === 0 && !hasNul(body) ? body : Buffer.concat([stream.push(body), stream.end()]);
}

export function scrubbedText(text: string, scanner: Scanner): string {
  if (scanner.find(text).length === 0 && !text.includes("\0")) return text;
  return (scrubbed(Buffer.from(text, "latin1"), scanner, true) as Buffer).toString("latin1");
}

function scrubbedFields(fields: Header[], scanner: Scanner): Header[] {
  if (scanner.find(fields.join("\n")).length === 0) return fields;
  return fields.map(([name, value]) => [scrubbedText(name, scanner), scrubbedText(value, scanner)]);
}

/**
 * A scan lets a value's first characters through, so that a stream of messages never stalls. A body with a length is
 * one message, so there they can wait for the next chunk.
 */
async function* cutBeforeValues(body: AsyncIterable<Buffer>, scanner: Scanner): AsyncIterable<Buffer> {
  let held: Buffer = NO_BODY;
  for await (const chunk of body) {
    const bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
    const { resume } = scanner.search(bytes, Math.max(0, bytes.length - HELD_BYTES), false);
    held = bytes.subarray(resume);
    yield bytes.subarray(0, resume);
  }
  yield held;
}

async function* scrubbedStream(
  body: AsyncIterable<Buffer>,
  stream: WideStream,
  ended?: () => void,
): AsyncIterable<Buffer> {
  for await (const chunk of body) {
    const safe = stream.push(chunk);
    if (safe.length > 0) yield safe;
  }
  const rest = stream.end();
  if (rest.length > 0) yield rest;
  ended?.();
}

const fitted = (placeholder: string, length: number): string => placeholder.padEnd(length, "0").slice(0, length);

/** What has no placeholder, or is wrapped in lines or escaped on top of its encoding, is blanked. */
const standIn = (resizes: boolean): Listener => ({ secret, encoding }, bytes, start, end): Replacement | undefined => {
  const { placeholder, value } = secret!;
  if (!placeholder) return undefined;
  const plain = encoding === "plain" || encoding === "percent";
  if (plain) return new Replacement(start, resizes ? placeholder : fitted(placeholder, end - start));
  const digits = bytes.toString("latin1", start, end);
  if (/[^\w+/-]/.test(digits)) return undefined;
  const text = encoding === "hex"
    ? Buffer.from(fitted(placeholder, value.length)).toString("hex").slice(0, digits.length)
    : inBase64(digits, bytes.toString("latin1", Math.max(0, start - 1), start), secret!);
  return text ? new Replacement(end - text.length, text) : undefined;
};

/** The digit `before` may hold the value's first bits. */
function inBase64(digits: string, before: string, { value, placeholder }: KnownSecret): string | undefined {
  for (const [offset, lead] of ["", `A${before}`, `AA${before}`].entries()) {
    const bytes = Buffer.from(`${lead}${digits}AAA`, "base64");
    if (bytes.toString("latin1", offset + 1, offset + value.length) !== value.slice(1)) continue;
    bytes.write(fitted(placeholder, value.length), offset, "latin1");
    const spelled = bytes.toString(/[_-]/.test(before + digits) ? "base64url" : "base64");
    return spelled.slice(Math.max(0, lead.length - 1), lead.length + digits.length);
  }
}
