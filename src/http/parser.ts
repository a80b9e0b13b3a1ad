/** llhttp, as the runtime carries it, with its quirks kept in this one place. */
// @ts-types="./llhttp.d.ts"
import { HTTPParser, methods } from "node:_http_common";
import type { Buffer } from "node:buffer";
import { type Header, headerValue, type Message, NO_BODY, paired } from "./message.ts";

export const MAX_HEAD_BYTES = 64 * 1024;
const QUERY = 46;

/** A message that cannot be taken, with the status that says why. */
export class WireError extends Error {
  constructor(message: string, readonly status: number = 400) {
    super(message);
  }
}

/** What came may be another protocol. */
export class NotHttp extends WireError {}

/** A request has a method and a target; a response has a status and a reason. */
export interface Head extends Message {
  method: string;
  target: string;
  status: number;
  reason: string;
  /** 11 for HTTP/1.1. */
  version: number;
  /** What follows this message may be another protocol. */
  upgrade: boolean;
  keepAlive: boolean;
}

const SEQUELS = { "as framed": 0, "no body": 1, "tunnel": 2 };
export type Sequel = keyof typeof SEQUELS;

export interface ParserEvents {
  begin(): void;
  /** Says what follows the head, where its own headers cannot. */
  head(head: Head): Sequel;
  body(chunk: Buffer): void;
  end(trailers: Header[]): void;
}

export type MessageKind = "REQUEST" | "RESPONSE";

export class Parser {
  #llhttp = new HTTPParser();
  #kind: MessageKind;
  #events: ParserEvents;
  /** What is still to come of a body with a length. */
  #left = 0;

  constructor(kind: MessageKind, events: ParserEvents) {
    this.#kind = kind;
    this.#events = events;
    this.reset();
    // Trailers, and the target and headers of a long head, come in batches through a callback of their own.
    let batched: string[] = [];
    let batchedTarget = "";
    const takeBatched = (): Header[] => {
      const fields = paired(batched);
      batched = [];
      batchedTarget = "";
      return fields;
    };
    this.#llhttp[HTTPParser.kOnMessageBegin] = () => events.begin();
    this.#llhttp[HTTPParser.kOnHeaders] = (fields: string[], target: string) => {
      batched.push(...fields);
      batchedTarget += target;
    };
    this.#llhttp[HTTPParser.kOnHeadersComplete] = (
      major: number,
      minor: number,
      fields: string[] | null,
      method: number,
      target: string | null,
      status: number,
      reason: string,
      upgrade: boolean,
      keepAlive: boolean,
    ) => {
      const head: Head = {
        method: kind === "REQUEST" ? methodName(method) : "",
        target: target ?? batchedTarget,
        status,
        reason,
        version: major * 10 + minor,
        headers: fields ? paired(fields) : takeBatched(),
        upgrade,
        keepAlive,
        body: NO_BODY,
        trailers: [],
      };
      if (sizeOf(head, kind) > MAX_HEAD_BYTES) throw headTooLarge();
      this.#left = upgrade ? 0 : Number(headerValue(head.headers, "content-length") ?? 0);
      return SEQUELS[events.head(head)];
    };
    this.#llhttp[HTTPParser.kOnBody] = (chunk: Buffer) => {
      this.#left -= chunk.length;
      events.body(chunk);
    };
    this.#llhttp[HTTPParser.kOnMessageComplete] = () => {
      this.#left = 0;
      events.end(takeBatched());
    };
  }

  /** Returns how many bytes it took, which is less than all only after an upgrade. */
  feed(data: Buffer): number {
    if (this.#left > 0) return this.#passBody(data);
    const result = this.#llhttp.execute(data);
    if (typeof result === "number") return result;
    throw result.code === "HPE_HEADER_OVERFLOW"
      ? headTooLarge()
      : new NotHttp(`it is not valid HTTP (${result.reason})`);
  }

  /** llhttp copies every byte of a body, so one with a length goes round it. */
  #passBody(data: Buffer): number {
    const chunk = data.length > this.#left ? data.subarray(0, this.#left) : data;
    this.#events.body(chunk);
    if ((this.#left -= chunk.length) > 0) return chunk.length;
    this.reset();
    this.#events.end([]);
    return chunk === data ? chunk.length : chunk.length + this.feed(data.subarray(chunk.length));
  }

  /** Tells it that the input has ended, which completes a body that has no other framing. */
  finish(): void {
    this.#llhttp.finish();
  }

  reset(): void {
    this.#llhttp.initialize(HTTPParser[this.#kind], undefined, MAX_HEAD_BYTES);
  }
}

/** llhttp numbers RTSP's methods too, and QUERY after them. The runtime's list skips those, and ends with QUERY. */
function methodName(number: number): string {
  if (number === QUERY) return "QUERY";
  if (number < methods.length - 1) return methods[number];
  throw new NotHttp("it is not valid HTTP (unknown method)");
}

const headTooLarge = (): WireError => new WireError(`its head is larger than ${MAX_HEAD_BYTES / 1024} KiB`, 431);

/** A head's bytes as we write it. llhttp's own count leaves out the punctuation, which is most of a small header. */
function sizeOf({ method, target, reason, headers }: Head, kind: MessageKind): number {
  let size = (kind === "REQUEST" ? method.length + target.length : 3 + reason.length) + "  HTTP/1.1\r\n\r\n".length;
  for (const [name, value] of headers) size += name.length + value.length + ": \r\n".length;
  return size;
}
