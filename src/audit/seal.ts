/** A seal signs what one batch did to the records. Each names the one before it in its chain, which is one home's. */
import { Buffer } from "node:buffer";
import { createPublicKey, hash, type KeyObject, sign, verify } from "node:crypto";
import type { Sql, TransactionSql } from "postgres";

/** Which columns a digest covers. A new column needs a new format, since old seals must still verify. */
export const FORMAT = 1;

/** A record's id, with the digests of its row. */
export type Opened = [id: string, digest: string];
export type Amended = [id: string, before: string, after: string];

export interface Statement {
  /** Its place among all seals. They leave no gap. */
  position: number;
  batch: number;
  chain: string;
  /** Its place in its chain, from 1. */
  number: number;
  previous: string;
  time: number;
  format: number;
  /** The id of the last record from before seals. */
  unsealed_until: string | null;
  /** Set by retention: records and seals from before this time may be gone. */
  dropped_before: number | null;
  /** The entries, packed. */
  opened: string;
  amended: string;
  /** The public Ed25519 key, in base64url. */
  key: string;
}

export interface Seal extends Statement {
  signature: string;
  hash: string;
  first_id: string | null;
  last_id: string | null;
  first_amended: string | null;
  last_amended: string | null;
}

/** Ids and digests are both 128 bits, in hex. */
const DIGITS = 32;

export const digestOf = (row: string | Uint8Array): string => hash("sha256", row, "hex").slice(0, DIGITS);

export const packed = (entries: (Opened | Amended)[]): string => entries.join().replace(/[-,]/g, "");
export const openedIn = ({ opened }: Pick<Seal, "opened">): Opened[] => unpacked(opened, 2) as Opened[];
export const amendedIn = ({ amended }: Pick<Seal, "amended">): Amended[] => unpacked(amended, 3) as Amended[];

function unpacked(hex: string, width: number): string[][] {
  const entries: string[][] = [];
  for (let at = 0; at + width * DIGITS <= hex.length; at += width * DIGITS) {
    const part = (from: number, to: number): string => hex.slice(at + from, at + to);
    const entry = [`${part(0, 8)}-${part(8, 12)}-${part(12, 16)}-${part(16, 20)}-${part(20, DIGITS)}`];
    for (let place = 1; place < width; place++) entry.push(part(place * DIGITS, (place + 1) * DIGITS));
    entries.push(entry);
  }
  return entries;
}

/** The lowest and highest id. */
export function endsOf(entries: (Opened | Amended)[]): [string, string] | [null, null] {
  if (entries.length === 0) return [null, null];
  let [[first], [last]] = [entries[0], entries[0]];
  for (const [id] of entries) {
    if (id < first) first = id;
    else if (id > last) last = id;
  }
  return [first, last];
}

function signedText(statement: Statement): string {
  const { position, batch, chain, number, previous, time, format, unsealed_until, dropped_before, key } = statement;
  const entries = hash("sha256", `${statement.opened} ${statement.amended}`, "hex");
  const said = [format, position, batch, chain, number, previous, time, unsealed_until, dropped_before, entries, key];
  return `crabtrap seal ${JSON.stringify(said)}`;
}

export const signatureOf = (statement: Statement, key: KeyObject): string =>
  sign(null, Buffer.from(signedText(statement)), key).toString("base64url");

export const hashOf = (statement: Statement, signature: string): string =>
  hash("sha256", signedText(statement) + signature, "base64url");

export function isSigned(seal: Seal): boolean {
  try {
    const key = createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x: seal.key }, format: "jwk" });
    const signature = Buffer.from(seal.signature, "base64url");
    return signature.toString("base64url") === seal.signature &&
      verify(null, Buffer.from(signedText(seal)), key, signature);
  } catch {
    // What stands in the place of its key is none.
    return false;
  }
}

export const SEAL_COLUMNS = `position::float8, batch::float8, chain, number::float8, previous, time::float8, format,
  unsealed_until, dropped_before::float8, encode(opened, 'hex') as opened, encode(amended, 'hex') as amended, key,
  signature, hash, first_id, last_id, first_amended, last_amended`;

const PAGE_SEALS = 500;
const PAGE_BYTES = 4 * 1024 * 1024;

/** The next seals, as many as name about a page of records. */
export function sealsAfter(sql: Sql | TransactionSql, position: number): Promise<Seal[]> {
  return sql<Seal[]>`
    select ${sql.unsafe(SEAL_COLUMNS)} from (
      select *, sum(greatest(bytes, 0)) over (order by position) - greatest(bytes, 0) as earlier
      from (select * from crabtrap.seals where position > ${position} order by position limit ${PAGE_SEALS}) as next
    ) as seals where earlier < ${PAGE_BYTES} order by seals.position`;
}
