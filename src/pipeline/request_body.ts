/** A request's body on its way through: held whole where a decision needs it, and otherwise streamed. */
import { Buffer } from "node:buffer";
import { causeOf } from "../errors.ts";
import { isWhole, joined } from "../http/body_stream.ts";
import { Deadline } from "../http/deadline.ts";
import { type Body, headerValue } from "../http/message.ts";
import { BodyView, type KeptBody, keptBody, MAX_BODY_BYTES, OPENING_BYTES, UnreadableBody } from "../request/body.ts";
import { mayHoldLogin } from "../request/leaks.ts";
import type { RequestSource } from "../request/view.ts";
import type { Scanner } from "../credentials/scanner.ts";
import type { Exchange } from "./exchange.ts";

const MAX_HELD_IN_ALL = 256 * 1024 * 1024;
const SILENCE_MS = 10_000;

/** Bytes that all the requests of this process hold. */
let heldInAll = 0;

export class AgentBody implements RequestSource, Disposable {
  /** Bytes received so far. */
  size = 0;
  /** The whole body, if a decision read it. */
  #view?: BodyView;
  #exchange: Exchange;
  /** What is still to come, until someone takes it. */
  #rest?: AsyncIterator<Buffer>;
  /** All of a held body; the opening of any other. */
  #kept: Buffer[] = [];
  #ended = false;
  #released = false;
  #held = 0;

  constructor(exchange: Exchange) {
    this.#exchange = exchange;
    const { body } = exchange.request;
    if (!isWhole(body)) this.#rest = body[Symbol.asyncIterator]();
    else [this.#kept, this.size, this.#ended] = [[body], body.length, true];
  }

  get signal(): AbortSignal {
    return this.#exchange.hangup.signal;
  }

  get atHand(): boolean {
    const { headers, trailers } = this.#exchange.request;
    if (this.#released) return false;
    return this.#ended ? this.size > 0 && trailers.length === 0 : mayHoldLogin(headers);
  }

  get empty(): boolean {
    return this.#ended && this.size === 0;
  }

  async read(): Promise<BodyView> {
    const { headers, trailers } = this.#exchange.request;
    if (this.#released && !this.empty) throw new UnreadableBody("its body has been sent");
    const declared = Number(headerValue(headers, "content-length") ?? 0);
    if (declared <= MAX_BODY_BYTES) {
      this.#exchange.invite();
      await this.#gather(MAX_BODY_BYTES);
    }
    if (!this.#ended || this.size > MAX_BODY_BYTES) throw new UnreadableBody("its body is larger than 8 MiB");
    if (trailers.length > 0) throw new UnreadableBody("it has trailers");
    this.#kept = [joined(this.#kept)];
    return this.#view = new BodyView(this.#kept[0], headers);
  }

  /** The body to send on. */
  release(): Body {
    this.#released = true;
    if (this.#ended) return joined(this.#kept);
    const rest = this.#rest!;
    this.#rest = undefined;
    return this.#streamed(rest);
  }

  /** Takes the opening of a body that will not be sent, so that its record shows what was tried. */
  async sample(): Promise<void> {
    if (headerValue(this.#exchange.request.headers, "expect") === undefined) {
      await this.#gather(OPENING_BYTES).catch(() => {});
    }
  }

  /** Whether what `kept` gives is final. */
  get settled(): boolean {
    return this.#ended || this.size > OPENING_BYTES;
  }

  /** What the record keeps. */
  kept(judged: boolean, scanner: Scanner): KeptBody {
    const bytes = joined(this.#kept);
    const whole = this.#ended && bytes.length === this.size;
    return keptBody(this.#view ?? new BodyView(bytes, this.#exchange.request.headers, whole), judged, scanner);
  }

  async *#streamed(rest: AsyncIterator<Buffer>): AsyncIterable<Buffer> {
    this.#exchange.invite();
    for (let next; !(next = await rest.next()).done;) {
      if (this.size < OPENING_BYTES) this.#kept.push(next.value);
      this.size += next.value.length;
      yield next.value;
    }
    this.#ended = true;
  }

  /** Reads on until the body ends or passes `limit`. */
  async #gather(limit: number): Promise<void> {
    let fail: (error: Error) => void;
    using silence = new Deadline(() => fail(new Error(`its body was silent for ${SILENCE_MS / 1000} s`)));
    try {
      while (this.#rest && !this.#ended && this.size <= limit) {
        silence.set(SILENCE_MS);
        const next = await new Promise<IteratorResult<Buffer>>((resolve, reject) =>
          this.#rest!.next().then(resolve, fail = reject)
        );
        this.#ended = next.done === true;
        if (next.done) return;
        this.#kept.push(next.value);
        this.size += next.value.length;
        this.#held += next.value.length;
        heldInAll += next.value.length;
        if (heldInAll > MAX_HELD_IN_ALL) {
          throw new UnreadableBody("the proxy holds 256 MiB of undecided requests already", { passing: true });
        }
      }
    } catch (error) {
      this.#rest = undefined;
      throw error instanceof UnreadableBody ? error : new UnreadableBody(causeOf(error));
    }
  }

  [Symbol.dispose](): void {
    heldInAll -= this.#held;
  }
}
