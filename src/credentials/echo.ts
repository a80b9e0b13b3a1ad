/** Gives the agent its placeholder wherever a response echoes a real value. */
import { Buffer } from "node:buffer";
import { isWhole } from "../http/body_stream.ts";
import { decodedStream, encodingsOf } from "../http/encoding.ts";
import { latin1Bytes } from "../http/latin1.ts";
import { type Body, type Header, type HttpResponse, withoutHeaders } from "../http/message.ts";
import type { Echo } from "./swap.ts";

/** A compressed response is passed on decoded. Throws `EncodingError` where that cannot be done. */
export function withoutEchoes(response: HttpResponse, echoes: Echo[]): HttpResponse {
  const scrub = (fields: Header[]): Header[] =>
    fields.map(([name, value]) => [replaced(name, echoes), replaced(value, echoes)]);
  const empty = isWhole(response.body) && response.body.length === 0;
  const encodings = empty ? [] : encodingsOf(response.headers);
  const headers = encodings.length > 0
    ? withoutHeaders(response.headers, "content-encoding", "content-length")
    : response.headers;
  const trailers: Header[] = [];
  const ended = (): unknown => trailers.push(...scrub(response.trailers));
  const body = scrubbed(encodings.length > 0 ? decodedStream(response.body, encodings) : response.body, echoes, ended);
  return { ...response, reason: replaced(response.reason, echoes), headers: scrub(headers), body, trailers };
}

export function scrubbed(body: Body, echoes: Echo[], ended?: () => void): Body {
  if (!isWhole(body)) return scrubbedStream(body, echoes, ended);
  ended?.();
  return replacedBytes(body, echoes);
}

async function* scrubbedStream(body: AsyncIterable<Buffer>, echoes: Echo[], ended?: () => void): AsyncIterable<Buffer> {
  let held: Buffer | undefined;
  for await (const chunk of body) {
    const bytes = replacedBytes(held?.length ? Buffer.concat([held, chunk]) : chunk, echoes);
    // Only what could begin an echo waits, so events still arrive at once.
    const safe = bytes.length - Math.max(...echoes.map(([real]) => overlap(bytes, real)));
    held = bytes.subarray(safe);
    yield bytes.subarray(0, safe);
  }
  if (held) yield held;
  ended?.();
}

/** The length of the longest end of the bytes that begins the text. */
function overlap(bytes: Buffer, text: string): number {
  const tail = bytes.toString("latin1", Math.max(0, bytes.length - text.length + 1));
  let at = tail.indexOf(text[0]);
  while (at >= 0 && !text.startsWith(tail.slice(at))) at = tail.indexOf(text[0], at + 1);
  return at < 0 ? 0 : tail.length - at;
}

function replaced(text: string, echoes: Echo[]): string {
  return echoes.reduce((text, [real, standIn]) => text.replaceAll(real, () => standIn), text);
}

function replacedBytes(bytes: Buffer, echoes: Echo[]): Buffer {
  const text = bytes.toString("latin1");
  return echoes.some(([real]) => text.includes(real)) ? latin1Bytes(replaced(text, echoes)) : bytes;
}
