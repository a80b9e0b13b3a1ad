/** Checks the log against its seals. It reads in pages and holds no transaction, so proxies go on loading meanwhile. */
import type { Sql } from "postgres";
import { reconnecting } from "../db/database.ts";
import { ChainCheck, type Fault, type Trust } from "./verify_chains.ts";
import { RecordCheck } from "./verify_records.ts";
import { isSigned, type Seal, SEAL_COLUMNS, sealsAfter } from "./seal.ts";

export interface Verification {
  /** The records that are as they were sealed, and those from before seals. */
  sealed: number;
  unsealed: number;
  seals: number;
  chains: number;
  /** The chains whose latest seal was not given, so that the loss of their tail would not show. */
  open_chains: number;
  /** What retention may have deleted. */
  dropped_before: string | null;
  fault_count: number;
  /** The first of them. */
  faults: Fault[];
}

const MAX_FAULTS = 1000;

export async function verifyLog(sql: Sql, trust: Trust): Promise<Verification> {
  while (true) {
    const horizon = await droppedBefore(sql, trust);
    const result = await verifyOnce(sql, trust, horizon);
    // What retention deleted meanwhile would look like a loss.
    if (result.fault_count === 0 || horizon === await droppedBefore(sql, trust)) return result;
  }
}

async function droppedBefore(sql: Sql, { keys }: Trust): Promise<number> {
  const said = await reconnecting(() =>
    sql<Seal[]>`select ${sql.unsafe(SEAL_COLUMNS)} from crabtrap.seals where dropped_before is not null`
  );
  return Math.max(
    0,
    ...said.filter((seal) => keys.has(seal.key) && isSigned(seal)).map((seal) => seal.dropped_before!),
  );
}

async function verifyOnce(sql: Sql, trust: Trust, horizon: number): Promise<Verification> {
  const faults: Fault[] = [];
  let fault_count = 0;
  const report = (fault: Fault): void => void (fault_count++ < MAX_FAULTS && faults.push(fault));
  const chains = new ChainCheck(trust, horizon, report);
  const records = new RecordCheck(sql, horizon, report);
  let position = Number.MIN_SAFE_INTEGER;

  async function readOn(take: (seals: Seal[]) => unknown): Promise<void> {
    const [{ end }] = await reconnecting(() => sql`select max(position)::float8 as end from crabtrap.seals`);
    while (end !== null && position < end) {
      const seals = await reconnecting(() => sealsAfter(sql, position));
      if (seals.length === 0 || seals.at(-1)!.position <= position) return;
      chains.add(seals);
      await take(seals);
      position = seals.at(-1)!.position;
    }
  }

  await readOn((seals) => records.add(seals));
  // A row may have got its outcome after its seal was read, and before the row itself was.
  await readOn((seals) => records.catchUp(seals));
  chains.finish();
  const counts = await records.finish(chains.unsealedUntil);
  return {
    ...counts,
    ...chains.counts,
    dropped_before: horizon ? new Date(horizon).toISOString() : null,
    fault_count,
    faults,
  };
}
