/** The runtime handles every frame that has come at once, and answers pings whether or not the answers are read. */
import type { Buffer } from "node:buffer";
import type { Http2Session } from "node:http2";
import type { Duplex } from "node:stream";
import { turn } from "../turns.ts";
import { isEnding } from "./http2.ts";
import { drained } from "./writer.ts";

/** What a client sends before its first frame. */
export const PREFACE_BYTES = 24;
const FRAMES_A_STEP = 32;
const HEADERS = 0x1;
/** A head of a few bytes can stand for 64 KiB, and begins a request. */
const FRAMES_A_HEAD = 8;
/** How much a peer that does not read may have answered. Until then it is heard, since it may want to cancel. */
const UNREAD_BYTES = 4096;
/** A frame's header has three bytes of length and one of type, and then the rest. */
const [KNOWN_BYTES, REST_BYTES] = [4, 5];

/** Hands a new session a few frames in each of the agent's turns, and none while its answers pile up. */
export function paceFrames(session: Http2Session, socket: Duplex, agent: string, prefaceBytes: number = 0): void {
  const receivers = socket.listeners("data");
  const frames = new FrameCounter(prefaceBytes);
  let [granted, answered] = [false, 0];
  // A new session looks for bytes that wait in a paused socket, and would take each of them twice.
  Object.defineProperty(socket, "readableLength", { value: 0 });

  socket.removeAllListeners("data").on("data", (chunk: Buffer) => {
    while (chunk.length > 0) {
      if (!socket.writableNeedDrain) answered = 0;
      const unread = answered > UNREAD_BYTES;
      const wait = unread ? drained(socket) : granted ? undefined : turn(agent, chunk.length);
      granted = wait !== undefined && !unread;
      if (wait) {
        // Put back, so that the socket does not end before it.
        socket.pause().unshift(chunk);
        return void wait.then(() => socket.resume(), () => {});
      }
      if (isEnding(session)) return;
      const piece = chunk.subarray(0, frames.step(chunk));
      chunk = chunk.subarray(piece.length);
      const before = socket.writableLength;
      for (const receive of receivers) receive(piece);
      answered += socket.writableLength - before;
    }
  });
}

class FrameCounter {
  #header = 0;
  #headerBytes = 0;

  /** `ahead` bytes come before the next frame. */
  constructor(private ahead: number) {}

  /** How many of these bytes make a step. The next call begins where they end. */
  step(bytes: Buffer): number {
    let at = this.ahead;
    for (let frames = 0; at < bytes.length && frames < FRAMES_A_STEP;) {
      this.#header = this.#header << 8 | bytes[at++];
      if (++this.#headerBytes % KNOWN_BYTES > 0) continue;
      at += REST_BYTES + (this.#header >>> 8);
      frames += (this.#header & 0xff) === HEADERS ? FRAMES_A_HEAD : 1;
    }
    this.ahead = Math.max(0, at - bytes.length);
    return at - this.ahead;
  }
}
