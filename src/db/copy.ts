/** Copies the `crabtrap` schema into another database, in one transaction: an interruption leaves nothing behind. */
import { pipeline } from "node:stream/promises";
import type { Sql, TransactionSql } from "postgres";
import { UserError } from "../errors.ts";

/** The embedded database holds each answer in memory, so a table is read this many blocks at a time. */
const BLOCKS_AT_ONCE = 32;
/** The target keeps its own. */
const NOT_COPIED = ["migrations", "identity"];
/** What would be a loss, were it replaced. A proxy or `doctor` that was only tried on the target leaves none of it. */
const VALUED = ["records", "seals", "labels", "changes", "users", "approvals", "eval_runs"];

export interface Copied {
  /** The rows of each table. */
  tables: Record<string, number>;
  /** The target's id. */
  log: string;
}

/** `alsoCopy` writes what else belongs in the same commit. */
export function copyDatabase(
  source: Sql,
  target: Sql,
  alsoCopy: (sql: TransactionSql) => Promise<void>,
): Promise<Copied> {
  return target.begin(async (to) => {
    await to`set local lock_timeout = '30s'`;
    const [[own], [original]] = await Promise.all([to, source].map((sql) => sql`select * from crabtrap.identity`));
    if (own.id === original.id) throw new UserError("--to names this database itself.");
    // Looked at before the lock too, which would stop the proxies of a log that is in use.
    await refuseIfUsed(to, own.copied, original.id);
    const whole = (await tablesOf(to)).filter(({ partition }) => !partition).map(({ name }) => `crabtrap.${name}`);
    await to.unsafe(`lock table ${whole}`);
    await refuseIfUsed(to, (await to`select copied from crabtrap.identity`)[0].copied, original.id);
    await to.unsafe(`truncate ${whole}`);
    const tables = await source.begin("isolation level repeatable read read only", (from) => copyTables(from, to));
    await alsoCopy(to);
    await to`update crabtrap.identity set unsealed_until = ${original.unsealed_until}, copied = ${await stateOf(
      to,
      original.id,
    )}`;
    return { tables, log: own.id };
  });
}

/** A target may be filled again, for as long as nothing has been added to what the same log put there. */
async function refuseIfUsed(to: TransactionSql, copied: string | null, source: string): Promise<void> {
  const state = await stateOf(to, source);
  if (state === copied || Object.values(JSON.parse(state).rows).every((count) => count === 0)) return;
  throw new UserError(
    "The database in --to has records, users or changes of its own, which a copy would replace. Give an empty one.",
  );
}

async function stateOf(sql: TransactionSql, source: string): Promise<string> {
  const [rows] = await sql.unsafe(
    `select ${VALUED.map((name) => `(select count(*)::float8 from crabtrap.${name}) as ${name}`)}`,
  );
  return JSON.stringify({ source, rows });
}

/** A table comes after those that it refers to. */
function tablesOf(sql: TransactionSql) {
  return sql<{ name: string; partition: boolean; blocks: number; columns: string }[]>`
    select quote_ident(relname) as name, relispartition as partition,
      (pg_relation_size(oid) / current_setting('block_size')::int)::float8 as blocks,
      (select string_agg(quote_ident(attname), ',') from pg_attribute where attrelid = pg_class.oid and attnum > 0 and not attisdropped) as columns
    from pg_class where relnamespace = 'crabtrap'::regnamespace and relkind in ('r', 'p') and relname not in ${
    sql(NOT_COPIED)
  }
    order by exists (select from pg_constraint where conrelid = pg_class.oid and contype = 'f'), oid`;
}

async function copyTables(from: TransactionSql, to: TransactionSql): Promise<Copied["tables"]> {
  const counts: Copied["tables"] = {};
  const tables = await tablesOf(from);
  for (const { name, partition, blocks, columns } of tables) {
    if (partition) await to`select crabtrap.add_week(${name.slice("records_".length)})`;
    const whole = partition ? "records" : name;
    for (let block = 0; block < blocks; block += BLOCKS_AT_ONCE) {
      const range = `ctid >= '(${block},0)' and ctid < '(${block + BLOCKS_AT_ONCE},0)'`;
      await pipeline(
        await from.unsafe(`copy (select ${columns} from crabtrap.${name} where ${range}) to stdout`).readable(),
        await to.unsafe(`copy crabtrap.${whole} (${columns}) from stdin`).writable(),
      );
    }
  }
  for (const { name } of tables.filter(({ partition }) => !partition)) {
    const [[here], [there]] = await Promise.all(
      [from, to].map((sql) => sql.unsafe(`select count(*)::float8 from crabtrap.${name}`)),
    );
    if (there.count !== here.count) throw new Error(`${there.count} of the ${here.count} rows of ${name} arrived`);
    counts[name] = here.count;
  }
  const sequences =
    await from`select sequencename, last_value from pg_sequences where schemaname = 'crabtrap' and last_value is not null`;
  for (const { sequencename, last_value } of sequences) {
    await to`select setval(${`crabtrap.${sequencename}`}::text::regclass, ${last_value})`;
  }
  return counts;
}
