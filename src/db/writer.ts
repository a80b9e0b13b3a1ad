/** Transactions that take locks which every proxy needs. A connection that goes silent must not keep them. */
import type { Sql, TransactionSql } from "postgres";
import { isEmbedded, reconnecting } from "./database.ts";

export class Writer {
  /** The transactions that have failed, and that the server may still hold open. */
  #abandoned: { pid: number; began: string }[] = [];

  #idleLimit: string;

  constructor(private sql: Sql) {
    // The embedded database has one session, which everyone would lose.
    this.#idleLimit = isEmbedded(sql) ? "0" : "30s";
  }

  /** `work` must be safe to repeat. */
  commit<T>(work: (sql: TransactionSql) => Promise<T>): Promise<T> {
    return reconnecting(async () => {
      await this.#endAbandoned();
      let own: { pid: number; began: string } | undefined;
      try {
        return await this.sql.begin("isolation level read committed", async (sql) => {
          // The limit frees the other proxies even if this one never reaches the server again.
          [own] = await sql<NonNullable<typeof own>[]>`
            select pg_backend_pid() as pid, extract(epoch from now())::text as began,
              set_config('idle_in_transaction_session_timeout', ${this.#idleLimit}, true)`;
          return await work(sql);
        }) as T;
      } catch (error) {
        if (own) this.#abandoned.push(own);
        throw error;
      }
    });
  }

  async #endAbandoned(): Promise<void> {
    for (const { pid, began } of this.#abandoned) {
      await this.sql`
        select pg_terminate_backend(pid) from pg_stat_activity
        where pid = ${pid} and pid <> pg_backend_pid() and extract(epoch from xact_start)::text = ${began}`;
    }
    this.#abandoned = [];
  }
}
