/** Replaces small messages among a client's WebSocket frames with others of any length. */
import { Buffer } from "node:buffer";
import { joined } from "./body_stream.ts";
import { frameHeader, xor } from "./websocket.ts";

/** The first byte of a frame that is a whole text or binary message. */
const WHOLE_MESSAGES = [0x81, 0x82];

/** A message in several frames, or of more than `limit` bytes, passes as it is. */
export async function* rewrittenMessages(
  frames: AsyncIterable<Buffer>,
  limit: number,
  rewrite: (message: Buffer) => Promise<Buffer>,
): AsyncIterable<Buffer> {
  let pieces: Buffer[] = [];
  let [awaited, passing] = [0, 0];
  for await (const chunk of frames) {
    pieces.push(chunk);
    if ((awaited -= chunk.length) > 0) continue;
    let bytes = joined(pieces);
    const out: Buffer[] = [];
    for (let header; bytes.length > 0 && (passing > 0 || (header = frameHeader(bytes)));) {
      const end = passing > 0 ? passing : header!.size + header!.length;
      const held = passing === 0 && WHOLE_MESSAGES.includes(bytes[0]) && header!.length <= limit;
      if (held && (awaited = end - bytes.length) > 0) break;
      const frame = bytes.subarray(0, end);
      out.push(held ? await rewritten(frame, header!.size, rewrite) : frame);
      [passing, bytes] = [end - frame.length, bytes.subarray(frame.length)];
    }
    pieces = bytes.length > 0 ? [bytes] : [];
    awaited = Math.max(awaited, 0);
    if (out.length > 0) yield joined(out);
  }
}

async function rewritten(frame: Buffer, size: number, rewrite: (message: Buffer) => Promise<Buffer>): Promise<Buffer> {
  const key = frame.subarray(size - 4, size);
  const message = xor(frame.subarray(size), key, 0);
  const changed = await rewrite(message);
  if (changed === message) return frame;
  const { length } = changed;
  const [short, bytes] = length < 126 ? [length, 0] : length < 0x10000 ? [126, 2] : [127, 8];
  const long = Buffer.alloc(8);
  long.writeUInt32BE(length, 4);
  return Buffer.concat([Buffer.of(frame[0], 0x80 | short), long.subarray(8 - bytes), key, xor(changed, key, 0)]);
}
