/** Checks that the records are those that the seals name, and are as they were sealed. */
import type { Sql } from "postgres";
import { reconnecting } from "../db/database.ts";
import { withIds } from "./amend.ts";
import { firstIdAt, timeOfId } from "./id.ts";
import { ROW_TEXT } from "./row.ts";
import { amendedIn, digestOf, openedIn, type Seal } from "./seal.ts";
import { type Fault, shownTime } from "./verify_chains.ts";

const SCANNED_AT_ONCE = 200_000;

const DETAILS = { changed: "is not as it was sealed", removed: "was sealed, and is gone", added: "is in no seal" };

/** The digest that a record should have, and the position of the seal that says so. */
interface Expected {
  sealed: string;
  seal: number;
}

export class RecordCheck {
  /** The rows that differ from what has been sealed so far. A later seal may hold the outcome that explains it. */
  #differing = new Map<string, Expected & { stored: string }>();
  #found = 0;
  #firstKept: string;

  constructor(private sql: Sql, horizon: number, private report: (fault: Fault) => void) {
    this.#firstKept = firstIdAt(new Date(horizon));
  }

  async add(seals: Seal[]): Promise<void> {
    const { sql } = this;
    const rows = await reconnecting(() =>
      sql`
        select seals.position::float8, found.* from crabtrap.seals, lateral (
          select id, ${sql.unsafe(ROW_TEXT)} as text from crabtrap.records
          where id between first_id and last_id and batch = seals.batch offset 0
        ) as found where position between ${seals[0].position} and ${seals.at(-1)!.position}`
    );
    const bySeal = Map.groupBy(rows, ({ position }) => position);
    for (const seal of seals) {
      const stored = new Map<string, string>();
      for (const { id, text } of bySeal.get(seal.position) ?? []) {
        // Whoever owns the table can drop its key.
        if (stored.has(id)) this.#fault("added", id, seal.position);
        stored.set(id, text);
      }
      for (const [id, sealed] of openedIn(seal)) {
        const text = stored.get(id);
        if (stored.delete(id)) this.#found++;
        if (text !== undefined) this.#compare(id, text, { sealed, seal: seal.position });
        else if (id >= this.#firstKept) this.#fault("removed", id, seal.position);
      }
      for (const id of stored.keys()) this.#fault("added", id, seal.position);
    }

    const others = this.catchUp(seals);
    if (others.size === 0) return;
    // Each has got its outcome since it was read, or else someone has taken that outcome back.
    const again = await reconnecting(() =>
      sql`select id, ${sql.unsafe(ROW_TEXT)} as text from crabtrap.records where ${withIds(sql, [...others.keys()])}`
    );
    for (const { id, text } of again) this.#compare(id, text, others.get(id)!);
  }

  /** Follows the late outcomes of the rows that differ, and returns what they make of any others. */
  catchUp(seals: Seal[]): Map<string, Expected> {
    const others = new Map<string, Expected>();
    for (const seal of seals) {
      for (const [id, before, after] of amendedIn(seal)) {
        const [known, next] = [this.#differing.get(id), { sealed: after, seal: seal.position }];
        if (!known) others.set(id, next);
        // A row that was changed before its outcome came stays changed.
        else if (known.sealed !== before) continue;
        else if (known.stored === after) this.#differing.delete(id);
        else Object.assign(known, next);
      }
    }
    return others;
  }

  /** Looks for rows outside every seal. `unsealedUntil` is undefined where no good seal states it. */
  async finish(unsealedUntil?: string | null): Promise<{ sealed: number; unsealed: number }> {
    for (const [id, { seal }] of this.#differing) this.#fault("changed", id, seal);
    const { sql } = this;
    const until = unsealedUntil === undefined
      ? sql`(select unsealed_until from crabtrap.identity)`
      : sql`${unsealedUntil}::uuid`;
    let unsealed = 0;
    for (let after: string | null = null, more = true; more;) {
      const [page] = await reconnecting(() =>
        sql`
          with page as materialized (
            select id, batch from crabtrap.records ${
          after ? sql`where id > ${after}` : sql``
        } order by id limit ${SCANNED_AT_ONCE}
          ), outside as (
            select id, coalesce(id <= ${until}, false) as old from page
            where not exists (select from crabtrap.seals where seals.batch = page.batch and id between first_id and last_id)
          )
          select (select max(id::text collate "C") from page) as last, (select count(*)::int from outside where old) as unsealed,
            array(select id::text from outside where not old order by 1) as added`
      );
      for (const id of page.added) this.#fault("added", id);
      unsealed += page.unsealed;
      [after, more] = [page.last, page.last !== null];
    }
    return { sealed: this.#found - this.#differing.size, unsealed };
  }

  #compare(id: string, text: string, expected: Expected): void {
    const stored = digestOf(text);
    if (stored !== expected.sealed) this.#differing.set(id, { ...expected, stored });
  }

  #fault(fault: keyof typeof DETAILS, id: string, seal?: number): void {
    this.report({ fault, id, seal, detail: `Record ${id}, of ${shownTime(timeOfId(id))}, ${DETAILS[fault]}.` });
  }
}
