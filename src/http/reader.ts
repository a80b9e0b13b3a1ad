import { Buffer } from "node:buffer";
import type { Duplex } from "node:stream";
import { NOBODY, turn } from "../turns.ts";
import { BodyStream, joined } from "./body_stream.ts";
import { Deadline, Silence } from "./deadline.ts";
import { type Header, headerValue, NO_BODY } from "./message.ts";
import { type Head, type MessageKind, Parser, type Sequel, WireError } from "./parser.ts";
import { wasReset } from "./sockets.ts";

const MAX_PIPELINED = 128;
/** How far reading may run ahead of a message that still waits for its turn. */
const MAX_AHEAD_BYTES = 64 * 1024;
/** More than this is parsed only in its agent's turn: it could be thousands of chunks of one byte. */
const QUICK_BYTES = 1024;
/** How long a request's head may take, from its first byte. */
const HEAD_MS = 30_000;

export type Incoming = Head;

/** Reads the HTTP/1 messages on one connection, for either leg. */
export class MessageReader {
  /** Set before the response to HEAD or CONNECT, whose headers do not say what follows. */
  sequel: Sequel = "as framed";
  /** Whose turns the parsing of requests takes. */
  agent: string = NOBODY;
  /** Called when the peer has gone, even while nobody waits for a message. */
  onClose?: () => void;
  /** Bounds the wait for a message. */
  readonly deadline: Deadline = new Deadline(() => this.#expire());

  #socket: Duplex;
  #kind: MessageKind;
  #parser: Parser;
  #queue: Incoming[] = [];
  #ahead = 0;
  #inHead = false;
  /** The message whose body is being read: gathered while it may yet prove whole, and then streamed. */
  #current?: Incoming;
  #gathered: Buffer[] = [];
  #stream?: BodyStream;
  /** What follows an upgrade, kept unparsed until its answer says which protocol it is. */
  #unparsed?: Buffer;
  #stopped?: Error | "closed";
  #wake?: () => void;
  /** What has come while its agent waits for a turn. */
  #deferred?: Buffer[];

  constructor(socket: Duplex, kind: MessageKind) {
    this.#socket = socket;
    this.#kind = kind;
    this.#parser = new Parser(kind, {
      begin: () => this.#begin(),
      head: (head) => this.#head(head),
      body: (chunk) => this.#gathered.push(chunk),
      end: (trailers) => this.#end(trailers),
    });
    socket.on("data", this.#receive).on("end", this.#ended).on("close", this.#broken).on("error", this.#broken);
    socket.resume();
  }

  /** No message is under way or waiting, and another may follow. */
  get idle(): boolean {
    return !this.#stopped && !this.#inHead && !this.#current && !this.#unparsed && this.#queue.length === 0;
  }

  /** The next message, or nothing if the peer has closed. Throws if what came is no message, or none came in time. */
  async next(patience: number): Promise<Incoming | undefined> {
    while (this.#queue.length === 0) {
      if (this.#unparsed) {
        this.#parseOn(this.#unparsed);
        continue;
      }
      if (this.#stopped === "closed") return undefined;
      if (this.#stopped) throw this.#stopped;
      if (!this.#inHead) this.deadline.set(patience);
      await new Promise<void>((wake) => this.#wake = wake);
    }
    if (!this.#inHead) this.deadline.set(Infinity);
    if (this.#queue.length === 1) this.#catchUp();
    return this.#queue.shift();
  }

  /** Gives the socket back, paused, with every byte that was not part of a message. */
  detach(): Duplex {
    this.deadline[Symbol.dispose]();
    this.#socket.off("data", this.#receive).off("end", this.#ended).pause();
    if (this.#deferred) this.#socket.unshift(joined(this.#deferred));
    this.#deferred = undefined;
    if (this.#unparsed?.length) this.#socket.unshift(this.#unparsed);
    return this.#socket;
  }

  #catchUp(): void {
    if (this.#ahead > MAX_AHEAD_BYTES) {
      this.#socket.resume();
      if (this.#inHead) this.#begin();
    }
    this.#ahead = 0;
  }

  #parseOn(unparsed: Buffer): void {
    this.#unparsed = undefined;
    this.#parser.reset();
    this.#socket.resume();
    if (unparsed.length > 0) this.#feed(unparsed);
  }

  #receive = (data: Buffer): void => {
    if (!this.#deferred) {
      const busy = this.#kind === "REQUEST" && data.length > QUICK_BYTES && turn(this.agent, data.length);
      if (!busy) return this.#feed(data);
      this.#deferred = [];
      busy.then(() => this.#feedDeferred());
    }
    this.#deferred.push(data);
    this.#socket.pause();
  };

  #feedDeferred(): void {
    if (!this.#deferred) return;
    const data = joined(this.#deferred);
    this.#deferred = undefined;
    this.#socket.resume();
    this.#feed(data);
  }

  #feed(data: Buffer): void {
    if (this.#stopped) return;
    if (this.#unparsed) {
      this.#unparsed = Buffer.concat([this.#unparsed, data]);
      return void this.#socket.pause();
    }
    if (this.#queue.length > 0) this.#ahead += data.length;
    try {
      const taken = this.#parser.feed(data);
      if (this.#unparsed) this.#unparsed = data.subarray(taken);
      // After a head that asks for an upgrade, the runtime's parser stops at a fault without reporting it.
      else if (taken < data.length) throw new WireError("it is not valid HTTP (its body is malformed)");
    } catch (error) {
      return this.#stop(error as Error);
    }
    if (this.#current && !this.#stream) this.#current.body = this.#stream = new BodyStream(this.#socket);
    this.#passOn();
    if (this.#ahead > MAX_AHEAD_BYTES) {
      this.#socket.pause();
      this.deadline.set(Infinity);
    }
    if (this.#queue.length > 0 || this.#unparsed) this.#wake?.();
  }

  /** In one piece for each read, which may have held thousands of chunks. */
  #passOn(): void {
    if (this.#gathered.length > 0) this.#stream?.push(joined(this.#gathered.splice(0)));
  }

  #begin(): void {
    this.#inHead = true;
    if (this.#kind === "REQUEST") this.deadline.set(HEAD_MS);
  }

  #head(head: Head): Sequel {
    this.#inHead = false;
    this.deadline.set(Infinity);
    if (this.#kind === "REQUEST") checkRequest(head);
    if (this.#queue.length >= MAX_PIPELINED) throw new WireError(`more than ${MAX_PIPELINED} are pipelined`, 429);
    this.#current = head;
    this.#queue.push(this.#current);
    return this.sequel;
  }

  #end(trailers: Header[]): void {
    const message = this.#current!;
    message.trailers.push(...trailers);
    this.#passOn();
    if (this.#gathered.length > 0) message.body = joined(this.#gathered.splice(0));
    if (message.upgrade || this.sequel === "tunnel") this.#unparsed = NO_BODY;
    this.#stream?.end();
    this.#current = this.#stream = undefined;
  }

  #expire(): void {
    const slowHead = this.#inHead && this.#kind === "REQUEST";
    this.#stop(slowHead ? new WireError(`its head took more than ${HEAD_MS / 1000} s`, 408) : new Silence());
    if (!slowHead) this.onClose?.();
  }

  #ended = (): void => {
    this.#feedDeferred();
    if (!this.#stopped && this.#current && !wasReset(this.#socket)) this.#parser.finish();
    this.#broken();
  };

  #broken = (error?: unknown): void => {
    this.deadline[Symbol.dispose]();
    this.#stop(error instanceof Error ? error : "closed");
    this.onClose?.();
  };

  #stop(why: Error | "closed"): void {
    if (this.#stopped) return;
    this.#passOn();
    // A fault in a streaming body is told once, to whoever reads that body.
    this.#stopped = this.#stream ? "closed" : why;
    // A message that went wrong before anyone saw it is never handed out.
    if (this.#current && !this.#stream) this.#queue.pop();
    this.#stream?.end(why === "closed" ? new Error("the connection closed in the middle of a body") : why);
    this.#wake?.();
  }
}

/** Refuses what llhttp takes, but an origin might frame or read in another way. */
function checkRequest({ version, headers }: Head): void {
  if (version !== 11 && version !== 10) throw new WireError("it is neither HTTP/1.1 nor HTTP/1.0");
  const coding = headerValue(headers, "transfer-encoding");
  if (coding !== undefined && (version === 10 || coding.toLowerCase() !== "chunked")) {
    throw new WireError("its Transfer-Encoding is not plain HTTP/1.1 chunking");
  }
}
