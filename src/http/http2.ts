/** HTTP/2 streams as the messages that the rest of the proxy knows, for both legs. */
import type { Buffer } from "node:buffer";
import type { Http2Session, Http2Stream, OutgoingHttpHeaders } from "node:http2";
import type { Duplex } from "node:stream";
import { BodyStream, isWhole } from "./body_stream.ts";
import { type Header, type Message, NO_BODY, paired } from "./message.ts";
import { MAX_HEAD_BYTES } from "./parser.ts";
import { drained } from "./writer.ts";

const END_STREAM = 0x1;
export const REFUSED_STREAM = 0x7;
export const CANCEL = 0x8;
export const INTERNAL_ERROR = 0x2;

export const SESSION_OPTIONS = {
  settings: { enablePush: false, maxHeaderListSize: MAX_HEAD_BYTES, initialWindowSize: 1024 * 1024 },
  maxHeaderListPairs: 1024,
  /** In megabytes. Past it, new streams are refused. */
  maxSessionMemory: 256,
};

const ending = new WeakSet<Http2Session>();

/** Whether it has been destroyed, or is about to be. */
export const isEnding = (session: Http2Session): boolean => ending.has(session);

/** Deno 2.9 aborts the process if a session ends from within nghttp2's handling of a GOAWAY, so each end is put off. */
export function withDeferredEnd<T extends Http2Session>(session: T): T {
  for (const name of ["close", "destroy"] as const) {
    const end = session[name] as (...args: unknown[]) => void;
    session[name] = (...args: unknown[]) => {
      if (name === "destroy") ending.add(session);
      setTimeout(() => {
        // The runtime fails to clear the idle timer, which would keep the whole connection in memory until it fires.
        if (name === "destroy") session.setTimeout(0);
        end.apply(session, args);
      });
    };
  }
  return session.on("error", () => {});
}

export function regularHeaders(raw: string[]): Header[] {
  return paired(raw).filter(([name]) => !name.startsWith(":"));
}

/** The message whose head has just come on this stream. */
export function receive(stream: Http2Stream, flags: number, raw: string[]): Message {
  const message: Message = { headers: regularHeaders(raw), body: NO_BODY, trailers: [] };
  if (flags & END_STREAM) {
    stream.resume();
    return message;
  }
  const body = message.body = new BodyStream(stream);
  const brokenOff = (): Error => new Error("the stream was reset in the middle of a body");
  stream.on("trailers", (_: unknown, __: number, fields?: string[]) => message.trailers.push(...paired(fields!)));
  // A stream that is reset ends too, and only its code tells the two apart.
  stream.on("data", (chunk: Buffer) => body.push(chunk)).on(
    "end",
    () => body.end(stream.rstCode ? brokenOff() : undefined),
  );
  stream.on("close", () => body.end(brokenOff()));
  return message;
}

const HTTP1_ONLY = /^(?:host|transfer-encoding|http2-settings)$/;

export function outgoing(headers: Header[]): OutgoingHttpHeaders {
  const fields: Record<string, string[]> = Object.create(null);
  for (const [spelled, value] of headers) {
    const name = spelled.toLowerCase();
    if (!HTTP1_ONLY.test(name) && (name !== "te" || value === "trailers")) (fields[name] ??= []).push(value);
  }
  return fields;
}

/** How to open a stream for this message. gRPC reads a head that ends its stream as an error, so that is kept. */
export function streamOptions({ body, trailers }: Message): { endStream: boolean; waitForTrailers: boolean } {
  const endStream = isWhole(body) && body.length === 0 && trailers.length === 0;
  return { endStream, waitForTrailers: !endStream };
}

/** Sends the body and trailers of a message whose head has been sent with `streamOptions`. */
export async function sendBody(stream: Http2Stream, socket: Duplex, message: Message): Promise<void> {
  if (streamOptions(message).endStream) return;
  stream.once("wantTrailers", () => stream.sendTrailers(outgoing(message.trailers)));
  for await (const chunk of isWhole(message.body) ? [message.body] : message.body) {
    if (!stream.write(chunk)) await drained(stream);
    // A peer can grant a vast window and then not read, so flow control alone does not bound memory.
    if (socket.writableNeedDrain) await drained(socket);
  }
  stream.end();
}
