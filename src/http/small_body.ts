/** For the few changes that need a message's whole body. */
import type { Buffer } from "node:buffer";
import { asStream, isWhole, joined } from "./body_stream.ts";
import { type Body, type Header, isNamed } from "./message.ts";

/** A message without a length keeps its framing. */
export function withLength(headers: Header[], length: number): Header[] {
  return headers.map((header) => isNamed(header, "content-length") ? [header[0], `${length}`] : header);
}

/** The body whole, if it ends within `limit` bytes while `goesOn` says so. Otherwise the same stream. */
export async function gathered(
  body: Body,
  limit: number,
  goesOn: (chunks: Buffer[]) => boolean = () => true,
): Promise<Body> {
  if (isWhole(body)) return body;
  const rest = asStream(body);
  const chunks: Buffer[] = [];
  for (let size = 0; size <= limit && (chunks.length === 0 || goesOn(chunks)); size += chunks.at(-1)!.length) {
    const next = await rest.next();
    if (next.done) return joined(chunks);
    chunks.push(next.value);
  }
  return followedBy(joined(chunks), rest);
}

async function* followedBy(first: Buffer, rest: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  yield first;
  yield* rest;
}
