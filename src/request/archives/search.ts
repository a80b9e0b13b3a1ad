/**
 * Searches archives for credentials, at any size and in bounded memory. Archives are found by their signatures, wherever
 * they stand, so a body, a multipart file, base64 in JSON and a file in another archive are all read the same way.
 */
import type { Buffer } from "node:buffer";
import type { Finding, Scanner } from "../../credentials/scanner.ts";
import { WideStream } from "../../credentials/wide_stream.ts";
import type { Steps } from "../steps.ts";
import { type Allowance, MIN_FILE_BYTES, unsearchable } from "./allowance.ts";
import { Base64Decoder } from "./base64.ts";
import { type FileHeader, LONGEST_SIGNATURE, mayHoldSignature, readHeader, SIGNATURE, TAR_LEAD } from "./headers.ts";
import { type Decoder, Inflater } from "./inflater.ts";

/** Layers of compression. tar and base64 are none. */
const MAX_DEPTH = 4;

export interface Searching {
  scanner: Scanner;
  allowance: Allowance;
  /** `names` are those of the files that hold the credential, as far as they are known, outermost first. */
  found(finding: Finding, names: string[]): void;
}

/** One layer of content, with whatever archive is open in it. Its steps throw `UnreadableBody`. */
export class ContentSearch {
  /** The end of what has come, in which a header may have begun, and the offset in it that has been searched. */
  #kept = "";
  #searched = 0;
  /** The latest file that stands in this layer as it is. */
  #file?: string;
  #scan?: WideStream;
  /** How many bytes the scan has not given back. */
  #unjudged = 0;
  #inflater?: Inflater;
  #open?: { decoder: Decoder; content: ContentSearch };

  /** Without `plain`, only the archives are searched, since something else searches these bytes as they stand. */
  constructor(
    readonly searching: Searching,
    plain: boolean,
    readonly names: string[] = [],
    readonly depth: number = 0,
  ) {
    if (!plain) return;
    this.#scan = new WideStream(searching.scanner, (finding) => {
      searching.found(finding, this.#within());
      return "keep";
    });
  }

  /** Whether what has come ends in something that may yet turn out to be a credential. */
  get holding(): boolean {
    return this.#unjudged > 0 || Boolean(this.#open?.content.holding);
  }

  /** Takes a chunk by its text alone, if nothing in it is left to search. */
  skips(text: string): boolean {
    if (this.#open || this.#scan || text.length <= TAR_LEAD + LONGEST_SIGNATURE) return false;
    if (mayHoldSignature(text) || mayHoldSignature(this.#kept + text.slice(0, LONGEST_SIGNATURE))) return false;
    this.#keep(text, text.length - LONGEST_SIGNATURE + 1);
    return true;
  }

  *push(chunk: Buffer): Steps {
    let rest = this.#open ? yield* this.#decode(chunk) : chunk;
    const text = this.#open ? "" : this.#kept + rest.toString("latin1");
    let [at, scanned] = [this.#searched, 0];
    const hinted = mayHoldSignature(text);
    while (!this.#open) {
      SIGNATURE.lastIndex = at;
      const match = hinted ? SIGNATURE.exec(text) : null;
      const header = match ? readHeader(text, match.index, match[0]) : "cut";
      if (header === "cut") {
        this.#keep(text, match?.index ?? Math.max(at, text.length - LONGEST_SIGNATURE + 1));
        break;
      }
      at = header?.end ?? match!.index + 1;
      const start = chunk.length - (text.length - at);
      if (header?.encoding) {
        this.#begin(header, match![0]);
        rest = yield* this.#decode(chunk.subarray(start));
        at = text.length - rest.length;
      } else if (header) {
        this.#scanPlain(chunk.subarray(scanned, scanned = start));
        this.#file = header.name;
      }
      yield;
    }
    this.#scanPlain(chunk.subarray(scanned));
  }

  /** The next push begins other content. */
  end(): void {
    this.#close();
    this.#scan?.end();
    this.#keep("", 0);
    [this.#unjudged, this.#file] = [0, undefined];
  }

  #scanPlain(bytes: Buffer): void {
    if (this.#scan) this.#unjudged += bytes.length - this.#scan.push(bytes).length;
  }

  #keep(text: string, searched: number): void {
    this.#searched = Math.min(searched, TAR_LEAD);
    this.#kept = text.slice(searched - this.#searched);
  }

  #begin({ name, encoding }: FileHeader, signature: string): void {
    const compressed = encoding === "deflate";
    this.searching.allowance.spend(MIN_FILE_BYTES);
    const names = [...this.#within(), ...name ? [name] : []];
    this.#keep("", 0);
    this.#open = {
      decoder: compressed ? (this.#inflater ??= new Inflater("raw")).reset() : new Base64Decoder(signature),
      // The scanner reads base64 by itself, and can mask what it finds there.
      content: new ContentSearch(this.searching, compressed, names, this.depth + Number(compressed)),
    };
  }

  /** Returns the bytes after the open archive's end. */
  *#decode(bytes: Buffer): Steps<Buffer> {
    const { decoder, content } = this.#open!;
    const pieces = decoder.push(bytes);
    for (let piece;; yield) {
      if ((piece = pieces.next()).done) {
        if (decoder.done) this.#close();
        return bytes.subarray(piece.value);
      }
      if (piece.value.length === 0) continue;
      if (content.depth > MAX_DEPTH) throw unsearchable(`it holds archives more than ${MAX_DEPTH} deep`);
      this.searching.allowance.spend(piece.value.length);
      yield* content.push(piece.value);
    }
  }

  #close(): void {
    this.#open?.content.end();
    this.#open = undefined;
  }

  #within(): string[] {
    return this.#file ? [...this.names, this.#file] : this.names;
  }
}
