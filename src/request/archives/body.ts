/** The leak guard's look into the archives that a body holds, with one answer for a held body and a streamed one. */
import type { Buffer } from "node:buffer";
import { redacted } from "../../credentials/redact.ts";
import type { Finding, Scanner } from "../../credentials/scanner.ts";
import { type Header, headerList } from "../../http/message.ts";
import { slicesOf } from "../../http/slices.ts";
import { watchedContent } from "../../http/watched_content.ts";
import { shortened } from "../../text.ts";
import { type BodyView, UnreadableBody } from "../body.ts";
import { type Leak, leakOf } from "../leaks.ts";
import { inTurns, type Steps } from "../steps.ts";
import { Allowance, unsearchable } from "./allowance.ts";
import { AwsChunks } from "./aws_chunks.ts";
import { mayHoldSignature } from "./headers.ts";
import { ContentSearch } from "./search.ts";

const ALLOWANCE_MIB = 256;
/** The allowance grows at fixed offsets, so that the way in which the body was cut into chunks cannot change it. */
const BLOCK_BYTES = 64 * 1024;
const MAX_HELD_BYTES = 8 * 1024 * 1024;
const MAX_NAME_LENGTH = 200;

/** Names as a denial gives them, innermost first. */
export function quotedNames(names: string[], scanner: Scanner): string {
  return names.map((name) => JSON.stringify(shortened(redacted(name, scanner), MAX_NAME_LENGTH))).reverse().join(
    " in ",
  );
}

export function leakWithin(within: string, finding: Finding): Leak {
  return { ...leakOf(finding, "body"), within };
}

class BodySearch {
  readonly content: ContentSearch;
  #allowance = new Allowance("an archive in it", ALLOWANCE_MIB);
  #chunks?: AwsChunks;
  #length = 0;

  constructor(headers: Header[], scanner: Scanner, found: (leak: Leak) => void) {
    if (headerList(headers, "content-encoding").includes("aws-chunked")) this.#chunks = new AwsChunks();
    this.content = new ContentSearch({
      scanner,
      allowance: this.#allowance,
      found(finding, names) {
        const within = names.length > 0 ? `the archived file ${quotedNames(names, scanner)}` : "an archive";
        found(leakWithin(within, finding));
      },
    }, false);
  }

  *push(chunk: Buffer): Steps {
    for (const content of this.#chunks?.push(chunk) ?? [chunk]) {
      for (const { bytes, text } of slicesOf(content)) {
        if (this.content.skips(text)) yield this.#advance(bytes.length);
        else yield* this.#search(bytes);
      }
    }
  }

  *#search(rest: Buffer): Steps {
    for (; rest.length > 0; yield) {
      const block = rest.subarray(0, BLOCK_BYTES - this.#length % BLOCK_BYTES);
      rest = rest.subarray(block.length);
      this.#advance(block.length);
      yield* this.content.push(block);
    }
  }

  #advance(bytes: number): void {
    const begun = Math.ceil(this.#length / BLOCK_BYTES);
    this.#length += bytes;
    this.#allowance.earn((Math.ceil(this.#length / BLOCK_BYTES) - begun) * BLOCK_BYTES);
  }
}

export interface ArchiveFindings {
  /** The first of each kind. */
  leaks: Leak[];
  /** Why the search stopped short. */
  fault?: UnreadableBody;
}

/** Nothing, at once, for a small body with no archive in it. */
export function searchArchives(body: BodyView, scanner: Scanner, agent?: string): Promise<ArchiveFindings> | undefined {
  const { bytes, headers } = body;
  if (bytes.length <= BLOCK_BYTES && !slicesOf(bytes).some(({ text }) => mayHoldSignature(text))) return undefined;
  function* steps(): Steps<ArchiveFindings> {
    const leaks = new Map<string, Leak>();
    const search = new BodySearch(headers, scanner, (leak) => leaks.getOrInsert(leak.kind, leak));
    try {
      yield* search.push(bytes);
      search.content.end();
      return { leaks: [...leaks.values()] };
    } catch (fault) {
      if (!(fault instanceof UnreadableBody)) throw fault;
      return { leaks: [...leaks.values()], fault };
    }
  }
  return inTurns(steps(), agent);
}

export interface StreamSearch {
  scanner: Scanner;
  agent: string;
  /** It may throw, which stops the stream. */
  found(leak: Leak): void;
  /** Told where the search stops short. Unless it throws, the rest passes unsearched. */
  failed(fault: UnreadableBody): void;
}

/** The body's bytes as they came, each once what it decodes to has been searched. */
export async function* withArchivesSearched(
  body: AsyncIterable<Buffer>,
  headers: Header[],
  { scanner, agent, found, failed }: StreamSearch,
): AsyncIterable<Buffer> {
  let search: BodySearch | undefined = new BodySearch(headers, scanner, found);
  const fail = (fault: unknown): void => {
    if (!(fault instanceof UnreadableBody)) throw fault;
    search = undefined;
    failed(fault);
  };
  const push = (chunk: Buffer) => search && inTurns(search.push(chunk), agent).catch(fail);
  const held: Buffer[] = [];
  let heldBytes = 0;
  for await (const chunk of watchedContent(body, headers, { push, end: () => search?.content.end() })) {
    held.push(chunk);
    heldBytes = search?.content.holding ? heldBytes + chunk.length : 0;
    if (heldBytes === 0) yield* held.splice(0);
    else if (heldBytes > MAX_HELD_BYTES) fail(unsearchable("an archive in it goes on without decoding to anything"));
  }
  yield* held;
}
