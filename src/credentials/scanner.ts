/**
 * Finds credentials in text: those of a known format, and the values of known secrets, in any of their spellings.
 * secretlint 12 is too slow to use instead: 3.4 ms for 300 bytes, and 70 MB/s on a large script.
 */
import { Buffer } from "node:buffer";
import { writeLatin1 } from "../http/latin1.ts";
import { Anchors } from "./anchors.ts";
import { END } from "./escapes.ts";
import { MAX_SPANS } from "./marks.ts";
import { PrefixTree } from "./prefixes.ts";
import { Reader } from "./reader.ts";
import { type Encoding, spellingsOf } from "./spelling.ts";
import { beginsWithRun, stretchesOf } from "./stretches.ts";
import { readTarget, SHAPED, type Target, targetsOf } from "./targets.ts";
import type { Match } from "./token.ts";

export interface Finding {
  kind: string;
  /** Hosts, where `*.example.com` is any name below. */
  issuers: string[];
  /** Offsets in the text given. They cover the encoded spelling. */
  start: number;
  end: number;
  /** JSON escapes count as `plain`. */
  encoding: Encoding | "percent";
  /** The known secret that it is. */
  secret?: KnownSecret;
}

export interface KnownSecret {
  name: string;
  /** Eight characters or more, of any format. It is empty while only the placeholder is known. */
  value: string;
  placeholder: string;
  hosts: string[];
}

export interface Search {
  findings: Finding[];
  /** Where the search must start again once there are more bytes. */
  resume: number;
  /** The bytes before this offset are judged, or are no more than a public prefix. */
  safe: number;
}

/** One way to read on from an anchor. */
interface Lead {
  reader: Reader;
  sharedBits: number;
  tree: PrefixTree<Target>;
}

const PERCENT = 37;
/** Spares a small text an allocation. */
const scratch = Buffer.alloc(32 * 1024);
/** Shared, since a search runs to its end before another begins. */
const READERS = { plain: new Reader("plain", 1), base64: new Reader("base64", 3), hex: new Reader("hex", 1) };
const PRIVATE_KEY = { kind: "private key", issuers: [] };

export class Scanner {
  #anchors?: Anchors<Lead>;
  #skips = true;
  #withoutFormats?: Scanner;

  /** `known` is replaced whenever it changes, so its identity tells whether a copy is up to date. */
  constructor(public known: KnownSecret[], readonly formats: boolean = true) {}

  /** One that finds only the known values. */
  get withoutFormats(): Scanner {
    return this.#withoutFormats ??= new Scanner(this.known, false);
  }

  know(known: KnownSecret[]): void {
    this.known = known;
    this.#anchors = undefined;
    this.#withoutFormats?.know(known);
  }

  /** In order and not overlapping. A placeholder is never a finding. Past `MAX_SPANS`, only new kinds are added. */
  find(text: string | Uint8Array): Finding[] {
    if (typeof text !== "string") return this.search(text, 0, true, MAX_SPANS).findings;
    const room = text.length > scratch.length ? Buffer.allocUnsafe(text.length) : scratch;
    writeLatin1(text, room);
    return this.search(new Uint8Array(room.buffer, room.byteOffset, text.length), 0, true, MAX_SPANS).findings;
  }

  /** Unless the bytes are `whole`, it stops at the first candidate that more bytes could change. */
  search(given: Uint8Array, from: number, whole: boolean, limit: number = Infinity): Search {
    // One class of array, whatever the caller has, keeps the loops below fast.
    const bytes = new Uint8Array(given.buffer, given.byteOffset, given.length);
    const anchors = this.#anchors ??= this.#build();
    const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const stretches = this.#skips ? stretchesOf(bytes, words, from) : [from, bytes.length];
    const search: Search = { findings: [], resume: bytes.length, safe: bytes.length };
    let kinds: Set<string> | undefined;
    const add = (finding: Finding): void => {
      if (search.findings.length < limit || (kinds ??= new Set()).size < kinds.add(finding.kind).size) {
        search.findings.push(finding);
      }
    };
    const open = anchors.walk(
      bytes,
      words,
      stretches,
      whole,
      (leads, start) => this.#visit(leads, start, bytes, whole, search, add),
    );
    READERS.plain.close();
    READERS.base64.close();
    READERS.hex.close();
    search.resume = Math.min(search.resume, open);
    return search;
  }

  /** Returns the offset to go on from. */
  #visit(
    leads: Lead[],
    start: number,
    bytes: Uint8Array,
    whole: boolean,
    search: Search,
    add: (finding: Finding) => void,
  ): number {
    if (start >= search.safe) return bytes.length;
    for (let next = 0; next < leads.length; next++) {
      const { reader: first, sharedBits, tree } = leads[next];
      const reader = first.seek(bytes, whole, start, sharedBits);
      const { candidates, depth, publicLength } = tree.follow(reader);
      if (!whole && reader.exhausted) postpone(search, reader, publicLength <= depth ? publicLength : 0);
      for (let at = 0; at < candidates.length; at++) {
        const target = candidates[at];
        reader.exhausted = false;
        const match = readTarget(reader, target);
        if (!whole && (reader.exhausted || (match && search.resume <= start))) {
          postpone(search, reader, target.prefix.length);
        } else if (match) {
          const finding = this.#finding(match, target, reader, bytes);
          if (!finding) continue;
          add(finding);
          return finding.end;
        }
      }
    }
    return start + 1;
  }

  #build(): Anchors<Lead> {
    const known = this.known.filter(({ value }) => value).sort((a, b) => b.value.length - a.value.length).flatMap(
      targetsOf,
    );
    this.#skips = known.every(({ key }) => beginsWithRun(key));
    const targets = [...known, ...this.formats ? SHAPED : []];
    const root = new PrefixTree(targets, 0);
    const leads = new Map<string, [string, Lead]>();
    for (const opening of new Set(targets.map(({ key }) => key.slice(0, 3)))) {
      for (const { anchor, encoding, sharedBits, tells } of spellingsOf(opening)) {
        const told = opening.slice(0, tells);
        const lead = { reader: READERS[encoding], sharedBits, tree: root.under(told) };
        leads.set(`${anchor}${encoding}${sharedBits}${told}`, [anchor, lead]);
      }
    }
    return new Anchors([...leads.values()]);
  }

  #finding(
    { from, to }: Match,
    { key, secret, format }: Target,
    reader: Reader,
    bytes: Uint8Array,
  ): Finding | undefined {
    if (!secret && this.known.length > 0) {
      const value = from > 0 ? reader.text(from, to) : key[0] + reader.text(1, to);
      // A known value stays known inside a longer token.
      secret = this.known.find((known) => known.value !== "" && value.includes(known.value));
      if (!secret && this.known.some(({ placeholder }) => isPlaceholder(value, placeholder))) return undefined;
    }
    const start = reader.startOf(from), end = reader.endBefore(to);
    let encoding: Finding["encoding"] = reader.encoding;
    if (encoding === "plain" && end - start > to - from) {
      for (let at = start; at < end; at++) if (bytes[at] === PERCENT) encoding = "percent";
    }
    if (secret) return { kind: secret.name, issuers: secret.hosts, start, end, encoding, secret };
    const { kind, issuers } = format ?? PRIVATE_KEY;
    return { kind, issuers, start, end, encoding };
  }
}

/** Leaves the reader's candidate for when there are more bytes. What follows its public prefix must wait too. */
function postpone(search: Search, reader: Reader, publicLength: number): void {
  search.resume = Math.min(search.resume, reader.start);
  if (publicLength > 0 && reader.byte(publicLength - 1) !== END) {
    search.safe = Math.min(search.safe, reader.startOf(publicLength));
  }
}

const isPlaceholder = (value: string, placeholder: string): boolean =>
  placeholder !== "" && (value.startsWith(placeholder) || placeholder.includes(value));
