/** A request's body on its way through: held whole where a decision needs it, and otherwise streamed. */
import { Buffer } from "node:buffer";
import { causeOf } from "../errors.ts";
import { footprint, isWhole, joined } from "../http/body_stream.ts";
import { Deadline } from "../http/deadline.ts";
import { release } from "../http/garbage.ts";
import { type Body, headerValue } from "../http/message.ts";
import type { Spool, Stored } from "../http/spool.ts";
import {
  type BodyView,
  type KeptBody,
  OPENING_BYTES,
  READ_BYTES,
  tooLargeToHold,
  UnreadableBody,
} from "../request/body.ts";
import { HeavyBody, LightBody } from "../request/light_body.ts";
import type { RequestSource } from "../request/view.ts";
import { paced, turn } from "../turns.ts";
import type { Exchange } from "./exchange.ts";
import { type Claim, OVER_SHARE } from "./memory.ts";
import type { Spools } from "./spools.ts";

const SILENCE_MS = 10_000;
const HOLD_MS = 30_000;

/** A byte of `[{}],` takes about this many once it is parsed. */
const PARSED_BYTES_A_BYTE = 32;

const SENT = new UnreadableBody("its body has been sent", { streams: true });

export class RequestBody implements RequestSource, Disposable {
  /** Bytes received so far. */
  size = 0;
  ended = false;
  /** What its record keeps of a heavy body. */
  studied?: KeptBody;
  #exchange: Exchange;
  /** What is still to come. */
  #rest?: AsyncIterator<Buffer>;
  /** All that has come of a body that is held; the opening of one that streams. */
  #kept: Buffer[] = [];
  /** Why no more of it can be held. */
  #fault?: UnreadableBody;
  /** The memory that it takes only until it is decided. */
  #charged = 0;
  #joining?: Promise<void>;
  #spooling?: Promise<Spool>;
  #spool?: Spool;
  #owned?: DisposableStack;

  constructor(exchange: Exchange, readonly claim: Claim, readonly spools: Spools) {
    this.#exchange = exchange;
    const { body } = exchange.request;
    if (!isWhole(body)) this.#rest = body[Symbol.asyncIterator]();
    else [this.#kept, this.size, this.ended] = [[body], body.length, true];
  }

  get signal(): AbortSignal {
    return this.#exchange.hangup.signal;
  }

  get empty(): boolean {
    return this.ended && this.size === 0;
  }

  /** Whether what `opening` gives is final. */
  get settled(): boolean {
    return this.ended || this.size > OPENING_BYTES;
  }

  /** Once it has all come. */
  get whole(): Buffer {
    return this.#kept[0];
  }

  /** Also throws `HeavyBody`. */
  async read(limit: number): Promise<BodyView> {
    const { headers, trailers } = this.#exchange.request;
    // A length only spares the wait for what reading would show too.
    if (Number(headerValue(headers, "content-length") ?? 0) > limit) throw tooLargeToHold(limit);
    this.#exchange.invite();
    await this.#gather(limit);
    if (this.size > limit) throw tooLargeToHold(limit);
    if (trailers.length > 0) throw new UnreadableBody("it has trailers", { streams: true });
    await (this.#joining ??= this.#join());
    const body = new LightBody(this.whole, headers);
    const { weight } = body;
    if (weight === Infinity) throw new HeavyBody();
    if (!this.charge(weight * PARSED_BYTES_A_BYTE)) throw new UnreadableBody(OVER_SHARE, { passing: true });
    return body;
  }

  async spool(limit: number): Promise<Stored> {
    if (this.#rest) {
      this.#owned ??= new DisposableStack();
      this.#spool = await (this.#spooling ??= this.spools.fill(this.#streamed(), limit, this.claim.agent, this.#owned));
    }
    if (this.#exchange.request.trailers.length > 0) throw new UnreadableBody("it has trailers");
    return this.#spool ?? this.whole;
  }

  [Symbol.dispose](): void {
    this.#owned?.dispose();
  }

  /** Takes this much memory for what is read from it, in place of any before. False if that is past the share. */
  charge(bytes: number): boolean {
    this.claim.give(this.#charged);
    this.#charged = this.claim.take(bytes) ? bytes : 0;
    return this.#charged === bytes;
  }

  /** The body to send on. It can still be held until its first byte is asked for. */
  outgoing(): Body {
    if (this.#spool) return paced(this.#spool, this.claim.agent);
    return this.ended ? joined(this.#kept) : paced(this.#streamed(), this.claim.agent);
  }

  /** Takes the opening of a body that will not be sent, so that its record shows what was tried. */
  async sample(): Promise<void> {
    if (headerValue(this.#exchange.request.headers, "expect") === undefined) {
      await this.#gather(OPENING_BYTES).catch(() => {});
    }
  }

  /** As much as has been kept. */
  opening(): BodyView {
    const bytes = this.#openingBytes();
    return new LightBody(bytes, this.#exchange.request.headers, this.ended && bytes.length === this.size);
  }

  /** In turns, since copying 32 MiB at once would hold other requests up. */
  async #join(): Promise<void> {
    await turn(this.claim.agent);
    if (this.#kept.length === 1) return;
    const whole = Buffer.allocUnsafe(this.size);
    let at = 0;
    for await (const chunk of paced(this.#kept, this.claim.agent)) at += chunk.copy(whole, at);
    release(this.#kept.splice(0, Infinity, whole));
  }

  #openingBytes(): Buffer {
    const length = this.#kept.reduce((sum, { length }) => sum + length, 0);
    return Buffer.concat(this.#kept, Math.min(length, READ_BYTES));
  }

  async *#streamed(): AsyncIterable<Buffer> {
    if (this.#fault) throw this.#fault;
    this.#fault = SENT;
    this.#exchange.invite();
    yield* [...this.#kept];
    for (let next; !(next = await this.#rest!.next()).done;) {
      // A copy, since the whole chunk would stay in memory for as long as a model takes to answer.
      if (this.size <= OPENING_BYTES) this.#kept.push(Buffer.from(next.value.subarray(0, READ_BYTES)));
      this.size += next.value.length;
      yield next.value;
    }
    this.ended = true;
  }

  /** Reads on until the body ends or passes `limit`. */
  async #gather(limit: number): Promise<void> {
    if (this.#fault) throw this.#fault;
    if (this.ended) return;
    let fail: (error: Error) => void;
    using silence = new Deadline(() => fail(new Error(`its body was silent for ${SILENCE_MS / 1000} s`)));
    using whole = new Deadline(() => fail(new Error(`its body took more than ${HOLD_MS / 1000} s`)));
    whole.set(HOLD_MS);
    try {
      while (this.size <= limit) {
        silence.set(SILENCE_MS);
        const next = await new Promise<IteratorResult<Buffer>>((resolve, reject) =>
          this.#rest!.next().then(resolve, fail = reject)
        );
        this.ended = next.done === true;
        if (next.done) return;
        this.#kept.push(next.value);
        this.size += next.value.length;
        if (this.size > OPENING_BYTES && !this.claim.take(footprint(next.value))) {
          throw new UnreadableBody(OVER_SHARE, { passing: true });
        }
      }
    } catch (error) {
      release(this.#kept.splice(0, Infinity, this.#openingBytes()));
      throw this.#fault = error instanceof UnreadableBody ? error : new UnreadableBody(causeOf(error));
    }
  }
}
