/** Brings the `crabtrap` schema up to date. A released migration never changes: add the next one. */
import type { Sql, TransactionSql } from "postgres";
import auditLog from "./migrations/001_audit_log.sql" with { type: "text" };
import evalRuns from "./migrations/002_eval_runs.sql" with { type: "text" };
import approvals from "./migrations/003_approvals.sql" with { type: "text" };
import users from "./migrations/004_users.sql" with { type: "text" };
import alerts from "./migrations/005_alerts.sql" with { type: "text" };
import codes from "./migrations/006_codes.sql" with { type: "text" };
import policies from "./migrations/007_policies.sql" with { type: "text" };
import recovery from "./migrations/008_recovery.sql" with { type: "text" };
import seals from "./migrations/009_seals.sql" with { type: "text" };
import approvalBodies from "./migrations/010_approval_bodies.sql" with { type: "text" };
import jobs from "./migrations/011_jobs.sql" with { type: "text" };

const MIGRATIONS = [
  auditLog,
  evalRuns,
  approvals,
  users,
  alerts,
  codes,
  policies,
  recovery,
  seals,
  approvalBodies,
  jobs,
];

export async function migrate(sql: Sql): Promise<void> {
  await sql.begin("isolation level read committed", async (sql) => {
    await sql`select pg_advisory_xact_lock(hashtext('crabtrap.migrations'))`;
    const version = await currentVersion(sql);
    if (version > MIGRATIONS.length) {
      throw new Error(`a newer crabtrap has taken it to schema ${version}, so upgrade this one to use it`);
    }
    for (let next = version; next < MIGRATIONS.length; next++) {
      await sql.unsafe(MIGRATIONS[next]).simple();
      await sql`insert into crabtrap.migrations (version) values (${next + 1})`;
    }
  });
}

/** It looks before it creates, since even `if not exists` needs a right that the role may lack. */
async function currentVersion(sql: TransactionSql): Promise<number> {
  const [found] = await sql`
    select exists (select from pg_namespace where nspname = 'crabtrap') as schema,
      exists (select from pg_tables where schemaname = 'crabtrap' and tablename = 'migrations') as migrations,
      current_setting('server_encoding') as encoding`;
  if (!["UTF8", "SQL_ASCII"].includes(found.encoding)) {
    throw new Error(`its encoding is ${found.encoding}, and records need UTF8`);
  }
  if (!found.schema) await sql`create schema crabtrap`;
  if (!found.migrations) {
    await sql`create table crabtrap.migrations (version int primary key, applied_at timestamptz default now())`;
  }
  const [{ version }] = await sql`select coalesce(max(version), 0) as version from crabtrap.migrations`;
  return version;
}
