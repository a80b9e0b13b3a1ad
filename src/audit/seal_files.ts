/** What the database must never hold, or be trusted with: the key that seals, and the latest seal of each chain. */
import { Buffer } from "node:buffer";
import { createPrivateKey, createPublicKey, type KeyObject, randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { journalFolder, type Location } from "../db/location.ts";
import { writeWhole } from "../files.ts";
import { shortHash } from "../short_hash.ts";
import type { Seal } from "./seal.ts";

/** The latest seal of a chain, as it is kept and exported. `log` is the id in `crabtrap.identity`. */
export type ChainHead = Pick<Seal, "chain" | "number" | "hash" | "key"> & { log: string; time: string };

export const headOf = ({ chain, number, hash, key, time }: Seal, log: string): ChainHead => ({
  log,
  chain,
  number,
  time: new Date(time).toISOString(),
  hash,
  key,
});

/** The purpose for which the CA derives the key, so that the proxies of a fleet trust each other's seals. */
export const SEALING = "seals";

/** PKCS #8 for an Ed25519 key, up to its 32 secret bytes. */
const KEY_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

const folderIn = (home: string): string => join(home, "seals");
const secretIn = (home: string): string => join(folderIn(home), "secret");

export const keyFrom = (secret: Uint8Array): KeyObject =>
  createPrivateKey({ key: Buffer.concat([KEY_PREFIX, secret]), format: "der", type: "pkcs8" });
export const publicPart = (key: KeyObject): string => createPublicKey(key).export({ format: "jwk" }).x!;

/** Keeps the key for every process of this home. Earlier ones stay trusted. */
export function keepKey(home: string, secret: Uint8Array): KeyObject {
  const key = keyFrom(secret);
  if (existsSync(secretIn(home)) && readFileSync(secretIn(home)).equals(secret)) return key;
  Deno.mkdirSync(folderIn(home), { recursive: true, mode: 0o700 });
  writeWhole(join(folderIn(home), `${shortHash(publicPart(key))}.pub`), `${publicPart(key)}\n`);
  writeWhole(secretIn(home), secret, 0o600);
  return key;
}

/** A proxy keeps one that follows from the CA. Only a journal from before seals can be here without it. */
export function sealingKey(home: string): KeyObject {
  return existsSync(secretIn(home)) ? keyFrom(readFileSync(secretIn(home))) : keepKey(home, randomBytes(32));
}

function filesIn(home: string, ending: string): string[] {
  const folder = folderIn(home);
  return existsSync(folder)
    ? readdirSync(folder).filter((name) => name.endsWith(ending)).map((name) => join(folder, name))
    : [];
}

export const trustedKeys = (home: string): string[] =>
  filesIn(home, ".pub").map((path) => readFileSync(path, "utf8").trim());

/** By their files: those kept under this URL, whatever log it leads to now, and those of this log under any URL. */
export function keptHeads(location: Location, log?: string): Map<string, ChainHead> {
  const all = filesIn(location.home, ".json").map((
    path,
  ): [string, ChainHead] => [path, JSON.parse(readFileSync(path, "utf8"))]);
  return new Map(all.filter(([path, head]) => head.log === log || path === headPath(location, head.chain)));
}

export function keepHead(location: Location, head: ChainHead): void {
  const [path = headPath(location, head.chain), kept] =
    [...keptHeads(location, head.log)].find(([, { chain }]) => chain === head.chain) ?? [];
  Deno.mkdirSync(folderIn(location.home), { recursive: true, mode: 0o700 });
  if (!kept || kept.number < head.number) writeWhole(path, `${JSON.stringify(head)}\n`);
}

const headPath = (location: Location, chain: string): string =>
  join(folderIn(location.home), `${basename(journalFolder(location))}.${chain}.json`);
