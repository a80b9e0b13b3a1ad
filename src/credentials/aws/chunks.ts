/** S3's uploads in signed chunks. Each signature stands before its chunk, so one chunk is held at a time. */
import { Buffer } from "node:buffer";
import { asStream, joined } from "../../http/body_stream.ts";
import type { Body } from "../../http/message.ts";
import { ALGORITHM, sha256, sign, type Signature } from "./signature.ts";

const CHUNK_HEAD = /^([\da-f]{1,8});chunk-signature=[\da-f]{64}\r\n/i;
const MAX_HEAD_BYTES = 96;
const MAX_CHUNK_BYTES = 16 * 1024 * 1024;
const MAX_TRAILER_BYTES = 4096;
const TRAILER_SIGNATURE = /(?<=x-amz-trailer-signature: ?)[\da-f]{64}/i;
const NO_HEADERS = sha256("");

export class BadChunks extends Error {}

/** The same bytes, with each signature in the chain made anew from the request's. */
export async function* withChunksSigned(
  body: Body,
  secret: string,
  signature: Signature,
  room: (bytes: number) => boolean,
): AsyncIterable<Buffer> {
  const source = asStream(body);
  let pending: Buffer = Buffer.alloc(0);
  async function gather(length: number): Promise<void> {
    const pieces = [pending];
    for (
      let size = pending.length, next;
      size < length && !(next = await source.next()).done;
      size += next.value.length
    ) {
      pieces.push(next.value);
    }
    pending = joined(pieces);
  }

  let previous = signature.value;
  for (let size = -1, largest = 0; size !== 0;) {
    await gather(MAX_HEAD_BYTES);
    const [head, digits] = CHUNK_HEAD.exec(pending.toString("latin1", 0, MAX_HEAD_BYTES)) ?? [];
    if (!head || (size = parseInt(digits, 16)) > MAX_CHUNK_BYTES) {
      throw new BadChunks("a chunk is malformed or larger than 16 MiB");
    }
    if (size > largest && !room(size - largest)) throw new BadChunks("there is no memory for a chunk");
    largest = Math.max(largest, size);
    const end = head.length + size + (size > 0 ? 2 : 0);
    await gather(end);
    if (pending.length < end) throw new BadChunks("it ends inside a chunk");
    const data = pending.subarray(head.length, head.length + size);
    previous = sign(secret, signature, `${ALGORITHM}-PAYLOAD`, previous, NO_HEADERS, sha256(data));
    yield Buffer.concat([Buffer.from(`${digits};chunk-signature=${previous}\r\n`), pending.subarray(head.length, end)]);
    pending = pending.subarray(end);
  }

  await gather(MAX_TRAILER_BYTES + 1);
  if (pending.length > MAX_TRAILER_BYTES) throw new BadChunks("there is more after its last chunk");
  const trailer = pending.toString("latin1");
  const fields = trailer.split(/[\r\n]+/).filter((line) => line && !TRAILER_SIGNATURE.test(line)).map((line) =>
    `${line}\n`
  );
  const last = sign(secret, signature, `${ALGORITHM}-TRAILER`, previous, sha256(fields.join("")));
  yield Buffer.from(trailer.replace(TRAILER_SIGNATURE, last), "latin1");
}
