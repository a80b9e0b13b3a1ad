/** Writes HTTP/1 messages out again from what was parsed, so both legs agree on where each one ends. */
import { Buffer } from "node:buffer";
import type { Writable } from "node:stream";
import { isWhole } from "./body_stream.ts";
import { writeLatin1 } from "./latin1.ts";
import { type Body, type Header, type Message, NO_BODY } from "./message.ts";

/** A larger body is written in pieces of this size, since copying and encrypting it at once would hold others up. */
const PIECE_BYTES = 512 * 1024;

/** Returns a promise only where the body streams, or is large. It rejects if either side breaks off. */
export function writeMessage(
  out: Writable,
  startLine: string,
  message: Message,
  chunked: boolean,
): Promise<void> | void {
  const { headers, body, trailers } = message;
  const head = `${startLine}\r\n${fields(headers)}`;
  if (!isWhole(body) || body.length > PIECE_BYTES) return writeStreaming(out, head, message, chunked);
  if (!chunked) return void out.write(framed(head, body, ""));
  out.write(
    body.length === 0
      ? framed(head, body, lastChunk(trailers))
      : framed(head + chunkSize(body), body, `\r\n${lastChunk(trailers)}`),
  );
}

async function writeStreaming(out: Writable, head: string, message: Message, chunked: boolean): Promise<void> {
  // The head goes at once, since the body may be a stream of events that is slow to start.
  out.write(framed(head, NO_BODY, ""));
  await writeBody(out, message.body, chunked ? (chunk) => framed(chunkSize(chunk), chunk, "\r\n") : undefined);
  if (chunked) out.write(framed(lastChunk(message.trailers), NO_BODY, ""));
}

/** Copies a body no faster than `out` takes it. */
export async function writeBody(out: Writable, body: Body, frame?: (chunk: Buffer) => Buffer): Promise<void> {
  for await (const chunk of isWhole(body) ? piecesOf(body) : body) {
    if (chunk.length > 0 && !out.write(frame?.(chunk) ?? chunk)) await drained(out);
  }
}

function* piecesOf(bytes: Buffer): Iterable<Buffer> {
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES);
}

export function drained(out: Writable): Promise<void> {
  return new Promise((resolve, reject) => {
    const settle = (): void => {
      out.off("drain", settle).off("close", settle);
      if (out.writable) resolve();
      else reject(new Error("the connection closed"));
    };
    if (out.writable) out.on("drain", settle).on("close", settle);
    else settle();
  });
}

function fields(headers: Header[]): string {
  let text = "";
  for (const [name, value] of headers) text += `${name}: ${value}\r\n`;
  return `${text}\r\n`;
}

const chunkSize = (chunk: Buffer): string => `${chunk.length.toString(16)}\r\n`;
const lastChunk = (trailers: Header[]): string => `0\r\n${fields(trailers)}`;

/** One buffer, so that it takes one TLS record and one system call. */
function framed(before: string, bytes: Buffer, after: string): Buffer {
  const out = Buffer.allocUnsafe(before.length + bytes.length + after.length);
  writeLatin1(before, out);
  out.set(bytes, before.length);
  if (after) out.write(after, before.length + bytes.length, "latin1");
  return out;
}
