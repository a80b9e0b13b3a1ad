/** Passes the messages in WebSocket frames through a filter, and leaves the frames as they were. */
import { Buffer } from "node:buffer";
import { NOBODY, turn } from "../turns.ts";
import { NO_BODY } from "./message.ts";

/** It may hold bytes back and change them, but not their number. `end` gives the rest of a message. */
export interface MessageFilter {
  push(chunk: Buffer): Buffer;
  end(): Buffer;
}

const FIN = 0x80;
const EXTENSION_BITS = 0x70;
const CONTROL = 0x08;
const MASKED = 0x80;
const MAX_WAITING_FRAMES = 16_384;
const FRAMES_A_STEP = 128;

/** Only a client masks its frames. */
type Sender = "client" | "server";
const KEY_BYTES = { client: 4, server: 0 };

interface Frame {
  /** Emptied once it has been sent. */
  header: Buffer;
  key: Buffer;
  length: number;
  sent: number;
}

export async function* filteredFrames(
  from: AsyncIterable<Buffer>,
  newFilter: (controls: boolean) => MessageFilter,
  agent: string = NOBODY,
  sender: Sender = "client",
): AsyncIterable<Buffer> {
  const frames = new FrameFilter(newFilter(false), newFilter(true), sender);
  for await (const chunk of from) {
    for (frames.push(chunk);; await turn(agent)) {
      const more = frames.step();
      yield frames.passed();
      if (!more) break;
    }
  }
}

class FrameFilter {
  #unread: Buffer = NO_BODY;
  /** The frame whose payload is arriving. */
  #arriving?: { frame: Frame; final: boolean; received: number };
  /** Frames that have not gone out whole, oldest first. */
  #waiting: Frame[] = [];
  #out: Buffer[] = [];

  constructor(readonly messages: MessageFilter, readonly controls: MessageFilter, readonly sender: Sender) {}

  push(chunk: Buffer): void {
    this.#unread = this.#unread.length > 0 ? Buffer.concat([this.#unread, chunk]) : chunk;
  }

  /** Reads a few frames, and says whether there may be more. */
  step(): boolean {
    for (let count = 0; count < FRAMES_A_STEP; count++) {
      if (!this.#arriving && !this.#readHeader()) return false;
      if (this.#arriving && !this.#readPayload()) return false;
    }
    return true;
  }

  /** What may be sent by now. */
  passed(): Buffer {
    return Buffer.concat(this.#out.splice(0));
  }

  /** Says whether it got on, as `#readPayload` does. */
  #readHeader(): boolean {
    const bytes = this.#unread;
    const read = frameHeader(bytes, this.sender);
    if (!read) return false;
    const { size, length } = read;
    const control = bytes[0] & CONTROL;
    if ((control && length > 125) || this.#waiting.length > MAX_WAITING_FRAMES) {
      throw new Error("a WebSocket frame is malformed");
    }
    if (control && bytes.length < size + length) return false;
    const [header, key] = [this.#take(size), bytes.subarray(size - KEY_BYTES[this.sender], size)];
    if (control) {
      // It may stand between a message's frames, so it has a filter of its own, and waits its turn as a whole.
      const payload = Buffer.concat([this.controls.push(xor(this.#take(length), key, 0)), this.controls.end()]);
      this.#waiting.push({ header: Buffer.concat([header, xor(payload, key, 0)]), key, length: 0, sent: 0 });
      this.#send(NO_BODY);
    } else {
      this.#arriving = { frame: { header, key, length, sent: 0 }, final: Boolean(bytes[0] & FIN), received: 0 };
      this.#waiting.push(this.#arriving.frame);
    }
    return true;
  }

  #readPayload(): boolean {
    const arriving = this.#arriving!;
    const piece = this.#take(arriving.frame.length - arriving.received);
    this.#send(this.messages.push(xor(piece, arriving.frame.key, arriving.received)));
    if ((arriving.received += piece.length) < arriving.frame.length) return false;
    if (arriving.final) this.#send(this.messages.end());
    this.#arriving = undefined;
    return true;
  }

  #take(size: number): Buffer {
    const taken = this.#unread.subarray(0, size);
    this.#unread = this.#unread.subarray(taken.length);
    return taken;
  }

  /** Deals what the filter has let through out to the frames that it came in. */
  #send(plain: Buffer): void {
    for (let frame; (frame = this.#waiting[0]); this.#waiting.shift()) {
      const piece = plain.subarray(0, frame.length - frame.sent);
      this.#out.push(frame.header, xor(piece, frame.key, frame.sent));
      frame.header = NO_BODY;
      plain = plain.subarray(piece.length);
      if ((frame.sent += piece.length) < frame.length) return;
    }
  }
}

/** The sizes of a frame's header and payload, once all of the header is there. */
export function frameHeader(bytes: Buffer, sender: Sender = "client"): { size: number; length: number } | undefined {
  if (bytes.length < 2) return undefined;
  if (bytes[0] & EXTENSION_BITS || Boolean(bytes[1] & MASKED) !== (sender === "client")) {
    throw new Error("a WebSocket frame is compressed or wrongly masked");
  }
  const short = bytes[1] & ~MASKED;
  const size = 2 + KEY_BYTES[sender] + (short === 126 ? 2 : short === 127 ? 8 : 0);
  if (bytes.length < size) return undefined;
  return {
    size,
    length: short === 126 ? bytes.readUInt16BE(2) : short === 127 ? Number(bytes.readBigUInt64BE(2)) : short,
  };
}

export function xor(bytes: Buffer, key: Buffer, offset: number): Buffer {
  if (key.length === 0) return bytes;
  const out = Buffer.allocUnsafe(bytes.length);
  let i = 0;
  // Four bytes a step are several times quicker, where there are enough to pay for the views.
  if (bytes.length >= 256) {
    const [from, to] = [bytes, out].map(({ buffer, byteOffset, length }) => new DataView(buffer, byteOffset, length));
    const word = Buffer.concat([key, key]).readInt32LE(offset & 3);
    for (const last = bytes.length - 4; i <= last; i += 4) to.setInt32(i, from.getInt32(i, true) ^ word, true);
  }
  for (; i < bytes.length; i++) out[i] = bytes[i] ^ key[(offset + i) & 3];
  return out;
}
