/** Finds credentials in text: those of a known format, and the values of known secrets, in any of their spellings. */
import { Buffer } from "node:buffer";
import { latin1Bytes, writeLatin1 } from "../http/latin1.ts";
import { Anchors } from "./anchors.ts";
import { unescaped } from "./escapes.ts";
import { FORMATS, publicPrefix } from "./formats.ts";
import { KEY_PREFIXES, readPrivateKey } from "./private_key.ts";
import { Reader, type Spelling, spellingsOf } from "./spelling.ts";
import { type Match, readToken } from "./token.ts";

export interface Finding {
  kind: string;
  /** Hosts, where `*.example.com` is any name below. */
  issuers: string[];
  /** Offsets in the text given. They cover the encoded spelling. */
  start: number;
  end: number;
  /** JSON escapes count as `plain`. */
  encoding: "plain" | "percent" | "base64" | "hex";
  /** The name of the known secret that it is. */
  known?: string;
}

export interface KnownSecret {
  name: string;
  /** Eight characters or more, of any format. */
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

type Identity = Pick<Finding, "kind" | "issuers" | "known">;

interface Target {
  identity: Identity;
  prefix: string;
  spelling: Spelling;
  read: (reader: Reader) => Match | undefined;
}

const PERCENT = 37;
/** Spares a small text an allocation. */
const scratch = Buffer.alloc(16 * 1024);

const identityOf = ({ name, hosts }: KnownSecret): Identity => ({ kind: name, issuers: hosts, known: name });

export class Scanner {
  #anchors = new Anchors<Target>();
  #known: KnownSecret[];

  constructor(known: KnownSecret[]) {
    // At one offset the first target wins: the longest known value, and only then a format.
    this.#known = known.toSorted((a, b) => b.value.length - a.value.length);
    for (const secret of this.#known) {
      for (const value of variantsOf(secret.value)) {
        const prefix = publicPrefix(value) || value.slice(0, 3);
        this.#add(identityOf(secret), prefix, (reader) => readValue(reader, value, prefix));
      }
    }
    for (const format of FORMATS) {
      const { kind, issuers, prefixes } = format;
      for (const prefix of prefixes) {
        this.#add({ kind, issuers }, prefix, (reader) => readToken(reader, format, prefix));
      }
    }
    for (const prefix of KEY_PREFIXES) this.#add({ kind: "private key", issuers: [] }, prefix, readPrivateKey);
  }

  /** In order and not overlapping. A placeholder is never a finding. */
  find(text: string | Uint8Array): Finding[] {
    if (typeof text !== "string") return this.search(text, 0, true).findings;
    const room = text.length > scratch.length ? Buffer.allocUnsafe(text.length) : scratch;
    writeLatin1(text, room);
    const bytes = new Uint8Array(room.buffer, room.byteOffset, text.length);
    return this.search(bytes, 0, true).findings;
  }

  /** Unless the bytes are `whole`, it stops at the first candidate that more bytes could change. */
  search(bytes: Uint8Array, from: number, whole: boolean): Search {
    const findings: Finding[] = [];
    let [undecided, safe] = [bytes.length, bytes.length];
    const resume = this.#anchors.walk(bytes, from, whole, (targets, start) => {
      if (start >= safe) return bytes.length;
      for (const target of targets) {
        const { prefix, spelling } = target;
        const reader = new Reader(bytes, start, whole, spelling);
        const begun = reader.follow(prefix, 0, prefix.length) === prefix.length;
        const secretFrom = reader.ahead;
        const match = begun ? target.read(reader) : undefined;
        if (!whole && (reader.exhausted || (match && undecided <= start))) {
          undecided = Math.min(undecided, start);
          if (begun) safe = Math.min(safe, secretFrom);
        } else if (match) {
          const finding = this.#finding(match, target, bytes);
          if (!finding) continue;
          findings.push(finding);
          return finding.end;
        }
      }
    });
    return { findings, resume: Math.min(resume, undecided), safe };
  }

  #add(identity: Identity, prefix: string, read: Target["read"]): void {
    for (const spelling of spellingsOf(prefix)) {
      this.#anchors.add(spelling.anchor, { identity, prefix, spelling, read });
    }
  }

  #finding({ start, end, value }: Match, { identity, spelling }: Target, bytes: Uint8Array): Finding | undefined {
    if (!identity.known) {
      // A known value stays known inside a longer token.
      const secret = this.#known.find((secret) => value.includes(secret.value));
      if (secret) identity = identityOf(secret);
      else if (this.#known.some(({ placeholder }) => value.startsWith(placeholder) || placeholder.startsWith(value))) {
        return;
      }
    }
    const percent = spelling.encoding === "plain" && bytes.subarray(start, end).includes(PERCENT);
    return { ...identity, start, end, encoding: percent ? "percent" : spelling.encoding };
  }
}

/** As a string, as UTF-8, as a form spells its spaces, and as it reads when its own characters look like escapes. */
function variantsOf(value: string): Set<string> {
  const texts = [latin1Bytes(value).toString("latin1"), Buffer.from(value).toString("latin1")];
  const read = (text: string): string => unescaped(Buffer.from(text, "latin1"));
  const variants = texts.flatMap((
    text,
  ) => [text, text.replaceAll(" ", "+"), read(text), read(JSON.stringify(text).slice(1, -1))]);
  return new Set(variants.map((text) => text.replace(/^[\r\n]+|[\r\n]+$/g, "")));
}

function readValue(reader: Reader, value: string, prefix: string): Match | undefined {
  const agreed = reader.follow(value, prefix.length, value.length);
  const cutOff = reader.exhausted && agreed >= Math.max(prefix.length + 16, value.length * 2 / 3);
  return agreed === value.length || cutOff ? { start: reader.start, end: reader.at, value } : undefined;
}
