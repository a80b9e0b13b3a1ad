/** What the scanner looks for, and how each is read. */
import { Buffer } from "node:buffer";
import { latin1Bytes } from "../http/latin1.ts";
import { unescaped } from "./escapes.ts";
import { type Format, FORMATS, publicPrefix } from "./formats.ts";
import type { Keyed } from "./prefixes.ts";
import { KEY_PREFIXES, readPrivateKey } from "./private_key.ts";
import { MAX_CREDENTIAL, type Reader } from "./reader.ts";
import type { KnownSecret } from "./scanner.ts";
import { type Match, readToken } from "./token.ts";

/** A known secret, a format, or with neither a private key. */
export interface Target extends Keyed {
  secret: KnownSecret | undefined;
  format: Format | undefined;
}

export const SHAPED: Target[] = [
  ...FORMATS.flatMap((format) => format.prefixes.map((key) => ({ key, prefix: key, secret: undefined, format }))),
  ...KEY_PREFIXES.map((key) => ({ key, prefix: key, secret: undefined, format: undefined })),
];

/** A scanner is built again for each value that it learns. */
const knownTargets = new WeakMap<KnownSecret, Target[]>();

export function targetsOf(secret: KnownSecret): Target[] {
  return knownTargets.getOrInsertComputed(
    secret,
    () =>
      [...variantsOf(secret.value)].map((key) => ({
        key,
        prefix: publicPrefix(key) || key.slice(0, 3),
        secret,
        format: undefined,
      })),
  );
}

export function readTarget(reader: Reader, { key, prefix, secret, format }: Target): Match | undefined {
  if (!secret) return format ? readToken(reader, format, prefix) : readPrivateKey(reader, prefix.length);
  const to = reader.follow(key, 1);
  const cutOff = reader.exhausted && to >= Math.max(prefix.length + 16, key.length * 2 / 3);
  return to === key.length || cutOff ? { from: 0, to } : undefined;
}

/** As a string, as UTF-8, as a form spells its spaces, and as it reads when its own characters look like escapes. */
function variantsOf(value: string): Set<string> {
  const texts = [latin1Bytes(value).toString("latin1"), Buffer.from(value).toString("latin1")];
  const read = (text: string): string => unescaped(Buffer.from(text, "latin1"));
  const variants = texts.flatMap((
    text,
  ) => [text, text.replaceAll(" ", "+"), read(text), read(JSON.stringify(text).slice(1, -1))]);
  return new Set(variants.map((text) => text.replace(/^[\r\n]+/, "").trimEnd().slice(0, MAX_CREDENTIAL)));
}
