/** Commits changes to the records together with their seal. */
import type { KeyObject } from "node:crypto";
import type { Sql, TransactionSql } from "postgres";
import type { Location } from "../db/location.ts";
import { Writer } from "../db/writer.ts";
import { causeOf } from "../errors.ts";
import { type Amended, endsOf, FORMAT, hashOf, type Opened, packed, type Seal, signatureOf } from "./seal.ts";
import { type ChainHead, headOf, keepHead, keptHeads, publicPart, sealingKey } from "./seal_files.ts";

export interface SealContent {
  batch: number;
  opened?: Opened[];
  amended?: Amended[];
  dropped_before?: number;
  /** The size of those records. */
  bytes?: number;
}

/** It must be the last step of its savepoint. */
export type Sealing = (sql: TransactionSql, content: SealContent) => Promise<void>;

export async function nextBatch(sql: TransactionSql): Promise<number> {
  return (await sql`select nextval('crabtrap.sealed_batch_numbers')::float8 as batch`)[0].batch;
}

/** The lock lasts until the commit: a follower never sees a position before an earlier one, and no count is lost. */
export async function lockBatches(sql: TransactionSql): Promise<void> {
  await sql`select pg_advisory_xact_lock(hashtext('crabtrap.batches'))`;
}

/** For followers and alerts. The ends are those of the records that it opened; where it opened none, any will do. */
export async function listBatch(
  sql: TransactionSql,
  batch: number,
  opened: Opened[],
  amended: Amended[],
): Promise<void> {
  const [first, last] = endsOf(opened.length > 0 ? opened : amended.slice(0, 1));
  if (first) await sql`insert into crabtrap.batches (batch, first_id, last_id) values (${batch}, ${first}, ${last})`;
}

export class Sealer {
  #writer: Writer;
  #key?: KeyObject;
  /** For when this home has no chain that it can go on with. */
  #newChain: string = crypto.randomUUID();

  constructor(readonly sql: Sql, private location: Location, private warn: (text: string) => void) {
    this.#writer = new Writer(sql);
  }

  /** `work` must be safe to repeat, and must take its turn before it seals. */
  async commit<T>(work: (sql: TransactionSql, seal: Sealing) => Promise<T>): Promise<T> {
    let head: ChainHead | undefined;
    const result = await this.#writer.commit((sql) => {
      head = undefined;
      return work(sql, async (sql, content) => void (head = await this.#append(sql, content)));
    });
    try {
      if (head) keepHead(this.location, head);
    } catch (error) {
      // Loading goes on, since that is what frees a full disk.
      this.warn(`The latest seal cannot be kept, so the loss of the newest records would not show: ${causeOf(error)}.`);
    }
    return result;
  }

  async #append(
    sql: TransactionSql,
    { batch, opened = [], amended = [], dropped_before, bytes = 0 }: SealContent,
  ): Promise<ChainHead> {
    const [{ log, unsealed_until, position }] = await sql`
      select id as log, unsealed_until, (select coalesce(max(position), 0) + 1 from crabtrap.seals)::float8 as position
      from crabtrap.identity`;
    const key = this.#key ??= sealingKey(this.location.home);
    const { chain, number, hash: previous } = await this.#tip(sql, log);
    const statement = {
      ...{ position, batch, chain, number: number + 1, previous, time: Date.now(), format: FORMAT, unsealed_until },
      dropped_before: dropped_before ?? null,
      opened: packed(opened),
      amended: packed(amended),
      key: publicPart(key),
    };
    const signature = signatureOf(statement, key);
    const [[first_id, last_id], [first_amended, last_amended]] = [endsOf(opened), endsOf(amended)];
    const seal: Seal = {
      ...statement,
      signature,
      hash: hashOf(statement, signature),
      first_id,
      last_id,
      first_amended,
      last_amended,
    };
    const entries = { opened: sql`decode(${seal.opened}, 'hex')`, amended: sql`decode(${seal.amended}, 'hex')` };
    await sql`insert into crabtrap.seals ${sql({ ...seal, ...entries, bytes })}`;
    return headOf(seal, log);
  }

  /** A chain that has lost its tail is never continued, so that its kept head stays as the evidence. */
  async #tip(sql: TransactionSql, log: string): Promise<Pick<Seal, "chain" | "number" | "hash">> {
    const heads = [...keptHeads(this.location, log).values()];
    if (heads.some(({ chain }) => chain === this.#newChain)) this.#newChain = crypto.randomUUID();
    for (const { chain, number } of [...heads, { chain: this.#newChain, number: 0 }]) {
      const [tip] = await sql<Seal[]>`
        select chain, number::float8, hash from crabtrap.seals
        where chain = ${chain} and number >= ${number} order by seals.number desc limit 1`;
      if (tip) return tip;
    }
    return { chain: this.#newChain, number: 0, hash: "" };
  }
}
