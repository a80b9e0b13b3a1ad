/** The start of a push: pkt-lines that say which refs are to move. See gitprotocol-pack(5). */
import { Buffer, isUtf8 } from "node:buffer";
import type { Stored } from "../../http/spool.ts";
import { unsearchable } from "../archives/allowance.ts";

const MAX_COMMAND_BYTES = 1024 * 1024;

const COMMAND = /^([\da-f]{40}|[\da-f]{64}) ([\da-f]{40}|[\da-f]{64}) ([^\0]*)(?:\0([ -~]*))?$/;
const SHALLOW = /^shallow (?:[\da-f]{40}|[\da-f]{64})$/;
/** What git-check-ref-format(1) forbids. Servers differ on what they make of such a name. */
const BAD_REF = /[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/[./]|\.lock(?:\/|$)|[./]$/u;

export interface Command {
  ref: string;
  /** Object ids. A ref that is created has no `from`, and one that is deleted no `to`. */
  from?: string;
  to?: string;
}

export interface Commands {
  commands: Command[];
  capabilities: string[];
  /** Those of `git push -o`. */
  options: string[];
  hash: "sha1" | "sha256";
  /** Where the pack begins. */
  end: number;
}

/** Throws `UnreadableBody` for whatever two servers could read differently. */
export function readCommands(body: Stored): Commands {
  const bytes = body.subarray(0, MAX_COMMAND_BYTES);
  const first = section(bytes, 0);
  const lines = first.lines.filter((line) => !SHALLOW.test(line));
  if (lines[0]?.startsWith("push-cert")) throw unsearchable("it is a signed push");
  const fields = lines.map((line, index) => {
    const match = COMMAND.exec(line);
    if (!match || (index > 0 && match[4] !== undefined)) throw unsearchable("a line of its push is no git command");
    return match;
  });
  const capabilities = fields[0]?.[4]?.split(" ").filter(Boolean) ?? [];
  const formats = capabilities.filter((name) => name.startsWith("object-format"));
  const idLength = fields[0]?.[1].length;
  const hash = idLength === 64 ? "sha256" : "sha1";
  const commands = fields.map(([, from, to, ref]): Command => {
    if (
      from.length !== idLength || to.length !== idLength || formats.some((name) => name !== `object-format=${hash}`)
    ) {
      throw unsearchable("its object ids disagree with its object format");
    }
    if (!ref.startsWith("refs/") || BAD_REF.test(ref)) throw unsearchable("it names a ref that git does not allow");
    return { ref, from: unlessZero(from), to: unlessZero(to) };
  });
  if (new Set(commands.map(({ ref }) => ref)).size < commands.length) throw unsearchable("it names a ref twice");
  const options = capabilities.includes("push-options") ? section(bytes, first.end) : { lines: [], end: first.end };
  return { commands, capabilities, options: options.lines, hash, end: options.end };
}

const unlessZero = (id: string): string | undefined => /^0+$/.test(id) ? undefined : id;

/** The lines up to the next flush. */
function section(bytes: Buffer, start: number): { lines: string[]; end: number } {
  const lines = [];
  for (let at = start;;) {
    const digits = bytes.toString("latin1", at, at + 4);
    if (digits === "0000") return { lines, end: at + 4 };
    const length = /^[\da-f]{4}$/i.test(digits) ? parseInt(digits, 16) : 0;
    if (at + length + 4 > MAX_COMMAND_BYTES) throw unsearchable("its refs take more than 1 MiB");
    const line = bytes.subarray(at + 4, at + length);
    if (length <= 4 || at + length > bytes.length || !isUtf8(line)) throw unsearchable("it is no valid git push");
    lines.push(line.toString().replace(/\n$/, ""));
    at += length;
  }
}

export const FLUSH: Buffer = Buffer.from("0000");

export function pktLine(content: string | Buffer): Buffer {
  const bytes = Buffer.from(content);
  return Buffer.concat([Buffer.from((bytes.length + 4).toString(16).padStart(4, "0")), bytes]);
}
