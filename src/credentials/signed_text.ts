/**
 * Remembers the credentials that a model's host itself wrote into its reasoning. The host signs that text and checks it
 * when it is sent back, so masking must leave them alone. They are no leak to the host that wrote them.
 */
import { Buffer } from "node:buffer";
import { createHmac } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { causeOf } from "../errors.ts";
import { unescaped } from "./escapes.ts";
import { ScanStream } from "./scan_stream.ts";
import type { Scanner } from "./scanner.ts";

const MAX_REMEMBERED = 10_000;
const MAX_STRING = 1024 * 1024;
/** Anthropic's `thinking`, OpenRouter's and Bedrock's reasoning, and the base64 in which Bedrock wraps Anthropic's events. */
const OPENING = /"(thinking|bytes|reasoning(?:Content|Text|\.text",\s?"text)?)":\s?(?:\{\s?"text":\s?)?"/g;
const MAX_OPENING = 48;
const STRING_END = /(?<!\\)(?:\\\\)*"/g;

export class SignedText {
  #digests?: Set<string>;

  /** The file holds keyed hashes, so that a conversation can go on after a restart. */
  constructor(readonly file: string, readonly key: Uint8Array, readonly warn: (text: string) => void) {}

  has(host: string, bytes: Buffer, start: number, end: number): boolean {
    const digests = this.#loaded();
    return digests.size > 0 && digests.has(this.#digest(host, bytes, start, end));
  }

  /** For the content of one response. */
  watcher(host: string, scanner: Scanner): { push(content: Buffer): void; end(): void } {
    const stream = new ScanStream(scanner, (_, ...found) => this.#add(this.#digest(host, ...found)));
    let rest = "";
    return {
      push: (content) => void (rest = readStrings(rest + content.toString("latin1"), stream)),
      end: () => void stream.end(),
    };
  }

  #loaded(): Set<string> {
    return this.#digests ??= new Set(
      existsSync(this.file) ? readFileSync(this.file, "latin1").match(/\S+/g)?.slice(-MAX_REMEMBERED / 2) : [],
    );
  }

  #add(digest: string): void {
    const digests = this.#loaded();
    if (digests.has(digest) || digests.size >= MAX_REMEMBERED) return;
    digests.add(digest);
    try {
      mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
      appendFileSync(this.file, `${digest}\n`, { mode: 0o600 });
    } catch (error) {
      this.warn(`Cannot write ${this.file}: ${causeOf(error)}.`);
    }
  }

  #digest(host: string, bytes: Buffer, start: number, end: number): string {
    return createHmac("sha256", this.key).update(`${host} ${unescaped(bytes.subarray(start, end))}`).digest(
      "base64url",
    );
  }
}

/** A stream cuts reasoning into many strings, which are scanned as one text. Returns what awaits more. */
function readStrings(text: string, stream: ScanStream): string {
  for (let at = 0;;) {
    OPENING.lastIndex = at;
    const opening = OPENING.exec(text);
    if (!opening) return text.slice(Math.max(at, text.length - MAX_OPENING));
    const start = STRING_END.lastIndex = OPENING.lastIndex;
    if (!STRING_END.test(text)) return text.length - start > MAX_STRING ? "" : text.slice(opening.index);
    at = STRING_END.lastIndex;
    const string = text.slice(start, at - 1);
    if (opening[1] !== "bytes") stream.push(Buffer.from(string, "latin1"));
    else readStrings(Buffer.from(string, "base64").toString("latin1"), stream);
  }
}
