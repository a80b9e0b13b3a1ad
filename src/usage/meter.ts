/** Reads a model's tokens from a response that has already been passed on. No response makes it throw or wait. */
import type { Buffer } from "node:buffer";
import { PassThrough } from "node:stream";
import type { ModelUsage } from "../audit/record.ts";
import { decodedStream, encodingsOf } from "../http/encoding.ts";
import { type Header, headerList, headerValue } from "../http/message.ts";
import { lazyImport } from "../lazily.ts";
import { paced } from "../turns.ts";
import type { ModelApi } from "./apis.ts";
import { Calls } from "./calls.ts";
import { type EventPart, FORMATS, type ModelEvent } from "./formats.ts";
import { BodyReader, FrameReader } from "./framing.ts";
import { JsonSkimmer, type TextReader } from "./skimmer.ts";

const PIECE_BYTES = 64 * 1024;
/** The relay never waits for the decoder. Past either limit, the rest of a compressed response is estimated. */
const MAX_BACKLOG_BYTES = 8 * 1024 * 1024;
const MAX_DECODED_BYTES = 256 * 1024 * 1024;
/** An agent that sent no more than this over a WebSocket sent only pings and a close. */
const IDLE_SOCKET_BYTES = 256;

/** The table is a megabyte of code, so no start waits for it. */
const prices = lazyImport(() => import("./prices.ts"));

export class UsageMeter {
  #calls: Calls;
  #socket: boolean;
  #reader: TextReader;
  #event: ModelEvent = { textBytes: 0 };
  #foundJson = false;
  /** The origin answered, and not with a model's work. */
  #noCall = false;
  #bytes = 0;
  /** The bytes that came after the decoder was given up. */
  #undecoded = 0;
  #encoded?: PassThrough;
  #decoding?: Promise<void>;

  /** `spent` hears of each token once, as soon as it is known. */
  constructor(readonly api: ModelApi, responseHeaders: Header[], agent: string, spent: (tokens: number) => void) {
    this.#calls = new Calls(FORMATS[api], spent);
    const json = new JsonSkimmer(FORMATS[api].wanted, {
      value: (part, json, size) => this.#notePart(part as EventPart, json, size),
      object: (whole) => this.#endEvent(whole),
    });
    this.#socket = headerList(responseHeaders, "upgrade").includes("websocket");
    this.#reader = this.#socket ? new FrameReader(json) : new BodyReader(json);
    if (!this.#socket && headerValue(responseHeaders, "content-encoding")) {
      this.#decoding = this.#decode(this.#encoded = new PassThrough(), responseHeaders, agent);
    }
  }

  /** The next bytes from the origin: of the body or, after a WebSocket handshake, of its frames. */
  push(chunk: Buffer): void {
    this.#bytes += chunk.length;
    const encoded = this.#encoded;
    if (!encoded) return this.#reader.push(chunk.toString("latin1"));
    if (encoded.writable && encoded.writableLength > MAX_BACKLOG_BYTES) encoded.end();
    if (encoded.writable) encoded.write(chunk);
    else this.#undecoded += chunk.length;
  }

  /** Call it once, however the exchange ended. Gives nothing where no model was called. */
  async end(requestBytes: number): Promise<ModelUsage | undefined> {
    this.#encoded?.end();
    await this.#decoding;
    this.#reader.end();
    const idle = this.#socket && requestBytes <= IDLE_SOCKET_BYTES;
    if (this.#calls.count === 0 && !this.#noCall && !idle) this.#calls.begin();
    const unread = this.#foundJson || this.#socket ? this.#undecoded : this.#bytes;
    this.#calls.take({ textBytes: unread }, false);
    const usage = this.#calls.end(requestBytes);
    // A record without a price is better than one without an outcome.
    const dollars = usage && await prices().then(({ costOf }) => costOf(usage), () => undefined);
    return dollars === undefined ? usage : { ...usage!, dollars };
  }

  #notePart(part: EventPart, json: string, size: number): void {
    if (part === "text") this.#event.textBytes += Math.max(0, size - '""'.length);
    else this.#event[part] = json;
  }

  #endEvent(whole: boolean): void {
    const event = this.#event;
    this.#event = { textBytes: 0 };
    this.#foundJson = true;
    if (event.type === '"error"' || (whole && this.#isOtherService(event))) this.#noCall = true;
    else this.#calls.take(event, whole);
  }

  /** Messaging and survey services have these paths too. Only Gemini and Bedrock may give no model and no counts. */
  #isOtherService({ model, usage }: ModelEvent): boolean {
    const plain = this.#reader instanceof BodyReader && this.#reader.isPlainJson;
    return plain && this.api !== "gemini" && this.api !== "bedrock" && model === undefined && usage === undefined;
  }

  async #decode(encoded: PassThrough, headers: Header[], agent: string): Promise<void> {
    let room = MAX_DECODED_BYTES;
    try {
      for await (const content of paced(decodedStream(encoded, encodingsOf(headers), false), agent, PIECE_BYTES)) {
        this.#reader.push(content.toString("latin1"));
        if ((room -= content.length) < 0) break;
      }
    } catch {
      // The encoding is unknown, or broke off. What was read counts, and the rest is estimated.
    }
    encoded.destroy();
  }
}
