/** What the proxy says to git in git's own protocol. See gitprotocol-pack(5). */
import { Buffer } from "node:buffer";
import { headerValue, type HttpResponse } from "../http/message.ts";
import { FLUSH, pktLine } from "../request/git/commands.ts";
import { PushView } from "../request/git/push.ts";
import type { RequestView } from "../request/view.ts";
import { shortened } from "../text.ts";

const ADVERTISEMENT = "application/x-git-receive-pack-advertisement";
/** The smaller side band's limit. */
const BAND_BYTES = 995;
const MAX_PKT_BYTES = 65_516;
const MAX_REASON_LENGTH = 300;
const [DATA, PROGRESS] = [1, 2];

/** A denial as rejected refs, since git drops the body of a 403. Nothing where git has asked for no report. */
export function pushRefusal({ held }: RequestView, reason: string, text: string): HttpResponse | undefined {
  if (!(held instanceof PushView && held.commands)) return undefined;
  const { commands, capabilities } = held.commands;
  // git sends a large push only if its probe succeeds.
  if (commands.length === 0) return result([]);
  if (!capabilities.some((name) => name.startsWith("report-status"))) return undefined;
  const why = shortened(`crabtrap: ${reason}`.replace(/[\s\p{Cc}]+/gu, " "), MAX_REASON_LENGTH);
  const lines = ["unpack ok\n", ...commands.map(({ ref }) => `ng ${ref} ${why}\n`)];
  const report = Buffer.concat([...lines.map(pktLine), FLUSH]);
  if (!capabilities.some((name) => name.startsWith("side-band"))) return result([report]);
  return result([...onBand(PROGRESS, Buffer.from(`${text}\n`)), ...onBand(DATA, report), FLUSH]);
}

function* onBand(band: number, bytes: Buffer): Iterable<Buffer> {
  for (let at = 0; at < bytes.length; at += BAND_BYTES) {
    yield pktLine(Buffer.concat([Buffer.of(band), bytes.subarray(at, at + BAND_BYTES)]));
  }
}

function result(packets: Buffer[]): HttpResponse {
  const body = Buffer.concat(packets);
  const type = "application/x-git-receive-pack-result";
  const headers: HttpResponse["headers"] = [["Content-Type", type], ["Content-Length", `${body.length}`]];
  return { status: 200, reason: "OK", headers, body, trailers: [] };
}

export function advertisesPush({ url }: RequestView, { headers }: HttpResponse): boolean {
  return url.query.includes("git-receive-pack") && headerValue(headers, "content-type") === ADVERTISEMENT;
}

/**
 * Adds `no-thin` to the origin's capabilities, so that git sends changed files and folders whole. In a thin pack, a
 * file's name and the prefix of a replaced key are copied from objects that only the origin has.
 */
export async function* withoutThinPacks(advertisement: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let opening: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of advertisement) {
    if (!opening) yield chunk;
    else opening = yield* amended(Buffer.concat([opening, chunk]));
  }
  if (opening) yield opening;
}

/** The capabilities follow a NUL on the first ref's line. Returns what must wait for more, until they have passed. */
function* amended(bytes: Buffer): Generator<Buffer, Buffer | undefined> {
  for (let at = 0, length;; at += length) {
    length = Math.max(4, parseInt(bytes.toString("latin1", at, at + 4), 16) || 0);
    if (at > 0 && at + length > bytes.length) yield bytes.subarray(0, at);
    if (at + length > bytes.length) return bytes.subarray(at);
    const line = bytes.toString("latin1", at + 4, at + length);
    if (!line.includes("\0") || length > MAX_PKT_BYTES - 16) continue;
    const asked = pktLine(Buffer.from(line.replace(/\n?$/, " no-thin$&"), "latin1"));
    yield Buffer.concat([bytes.subarray(0, at), asked, bytes.subarray(at + length)]);
    return undefined;
  }
}
