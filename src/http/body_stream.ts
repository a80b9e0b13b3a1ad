import { Buffer } from "node:buffer";
import { noteStreamed } from "./garbage.ts";
import type { Body } from "./message.ts";

/** How much may wait for a slow reader before the source is paused. */
const HIGH_WATER = 256 * 1024;
/** While this much waits in all streams together, each is paused as soon as anything waits in it. */
const CROWDED_BYTES = 16 * 1024 * 1024;

/** Small chunks that wait are passed on as one. Copying large ones costs more than the calls that it saves. */
const JOINED_BYTES = 120 * 1024;

let waitingInAll = 0;

/** With its object, so that a body in pieces of one byte is not thought small. */
export const footprint = (chunk: Buffer): number => chunk.length + 256;

export interface Source {
  pause(): void;
  resume(): void;
}

/** A body as it arrives, with backpressure. It costs a fraction of a Node or web stream, and one is made a request. */
export class BodyStream implements AsyncIterableIterator<Buffer> {
  #source: Source;
  #chunks: Buffer[] = [];
  #waiting = 0;
  #paused = false;
  #state: "open" | "ended" | "discarded" | Error = "open";
  #wake?: () => void;

  constructor(source: Source) {
    this.#source = source;
  }

  push(chunk: Buffer): void {
    noteStreamed(chunk.length);
    if (this.#state !== "open") return;
    this.#chunks.push(chunk);
    this.#waiting += footprint(chunk);
    waitingInAll += footprint(chunk);
    if (this.#waiting > HIGH_WATER || waitingInAll > CROWDED_BYTES) {
      this.#paused = true;
      this.#source.pause();
    }
    this.#wake?.();
  }

  /** With an error, the reader gets what has arrived and then the error, never a clean end. */
  end(error?: Error): void {
    if (this.#state === "open") {
      // Nobody may ever read the rest, so it is counted no longer.
      waitingInAll -= this.#waiting;
      this.#state = error ?? "ended";
    }
    this.#wake?.();
  }

  /** Drops the rest as it comes, so that the connection can reach its next message. */
  discard(): void {
    this.#take(Infinity);
    this.#state = "discarded";
    this.#wake?.();
  }

  async next(): Promise<IteratorResult<Buffer>> {
    while (this.#chunks.length === 0) {
      if (this.#state === "ended") return { done: true, value: undefined };
      if (this.#state === "discarded") throw new Error("the rest of the body was dropped");
      if (this.#state !== "open") throw this.#state;
      await new Promise<void>((wake) => this.#wake = wake);
    }
    let [count, length] = [1, this.#chunks[0].length];
    while (count < this.#chunks.length && (length += this.#chunks[count].length) <= JOINED_BYTES) count++;
    return { done: false, value: joined(this.#take(count)) };
  }

  #take(count: number): Buffer[] {
    const taken = this.#chunks.splice(0, count);
    const freed = taken.reduce((sum, chunk) => sum + footprint(chunk), 0);
    this.#waiting -= freed;
    if (this.#state === "open") waitingInAll -= freed;
    if (this.#paused && this.#waiting === 0) {
      this.#paused = false;
      this.#source.resume();
    }
    return taken;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }
}

export function joined(chunks: Buffer[]): Buffer {
  return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
}

export function isWhole(body: Body): body is Buffer {
  return body instanceof Uint8Array;
}

/** The same body, showing each piece to `see` on its way. */
export function tapped(body: Body, see: (chunk: Buffer) => void): Body {
  if (!isWhole(body)) return tappedStream(body, see);
  see(body);
  return body;
}

async function* tappedStream(body: AsyncIterable<Buffer>, see: (chunk: Buffer) => void): AsyncIterable<Buffer> {
  for await (const chunk of body) {
    see(chunk);
    yield chunk;
  }
}

export async function* asStream(body: Body): AsyncGenerator<Buffer> {
  yield* isWhole(body) ? [body] : body;
}
