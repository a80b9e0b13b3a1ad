import type { Sql, TransactionSql } from "postgres";
import { orderProxies } from "../app/control.ts";
import type { Settings } from "../app/settings.ts";
import { openAuditReader } from "../audit/reader.ts";
import { keepHead, keptHeads } from "../audit/seal_files.ts";
import { copyDatabase } from "../db/copy.ts";
import { openDatabase } from "../db/database.ts";
import { serverName } from "../db/location.ts";
import { causeOf, UserError } from "../errors.ts";
import { type JobLog, jobLogAt } from "../jobs/log.ts";
import { counted } from "../text.ts";
import { jsonLine, notice, print, printable } from "./output.ts";

export default async function copy(options: Settings & { to: string; format: string }): Promise<void> {
  const destination = { home: options.home, databaseUrl: options.to };
  const server = serverName(options.to);
  await using target = await openDatabase(destination);
  await using source = await openAuditReader(options, notice);
  const [{ id }] = await source.sql`select id from crabtrap.identity`;
  const heads = keptHeads(options, id);
  async function withJobs(sql: TransactionSql): Promise<void> {
    // A server's jobs are in its tables already.
    if (!options.databaseUrl) await copyJobs(jobLogAt(options), jobLogAt(destination, sql as unknown as Sql));
  }
  const { tables, log } = await copyDatabase(source.sql, target.sql, withJobs).catch((error) => {
    if (error instanceof UserError) throw error;
    throw new UserError(`The copy has failed, and left nothing behind: ${causeOf(error)}. Run it again.`);
  });
  for (const head of heads.values()) keepHead(destination, { ...head, log });
  if ((await orderProxies(options.home, {})).length > 0) {
    notice(
      "A proxy is running in this home, and what it logs from now on is not in the copy. Stop it, and copy again.",
    );
  }
  await print(
    options.format === "json" ? jsonLine({ to: server, tables }) : printable(
      `Copied ${counted(tables.records, "record")} and all else to ${server}. Set CRABTRAP_DATABASE_URL to use it.`,
    ),
  );
}

async function copyJobs(from: JobLog, to: JobLog): Promise<void> {
  const ids = (await from.newest(Infinity)).reverse();
  for (const { id, events } of await from.read(ids.map((id) => ({ id, cursor: 0 })))) {
    for (const event of events) await to.append(id, event);
  }
}
