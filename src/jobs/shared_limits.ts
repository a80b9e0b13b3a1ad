/** Counts limits together with the other proxies of a fleet. Requests read only this proxy's own copy. */
import type { Sql } from "postgres";
import { RateLimit } from "../rate_limit.ts";

export class SharedLimits extends RateLimit {
  #proxy = crypto.randomUUID();
  #unsent = new Map<string, number>();
  #cursor = "0";

  constructor(private readonly sql: Sql) {
    super();
  }

  override add(key: string, count: number = 1): void {
    super.add(key, count);
    this.#unsent.set(key, (this.#unsent.get(key) ?? 0) + count);
  }

  /** Tells the others what was counted here, and counts what they have told. */
  async sync(): Promise<void> {
    await this.#send();
    const hits = await this.sql`
      select position, proxy, key, count, extract(epoch from now() - time)::float8 * 1000 as age
      from crabtrap.limit_hits where position > ${this.#cursor} and expires > now() order by position`;
    for (const { proxy, key, count, age } of hits) {
      if (proxy !== this.#proxy) super.add(JSON.parse(key), count, Math.max(0, age));
    }
    this.#cursor = hits.at(-1)?.position ?? this.#cursor;
  }

  async #send(): Promise<void> {
    if (this.#unsent.size === 0) return;
    const sent = [...this.#unsent];
    // After an outage, many have left their window.
    const rows = sent.map(([key, count]) => ({
      key: JSON.stringify(key),
      count: Math.min(count, this.count(key)),
      ms: this.windowOf(key),
    }));
    // Under the lock, rows become visible in the order of their positions, so a cursor skips none.
    await this.sql`
      with locked as (select pg_advisory_xact_lock(hashtext('crabtrap.limit_hits'))), expired as (
        delete from crabtrap.limit_hits where position in (
          select position from crabtrap.limit_hits where expires < now() for update skip locked
        )
      )
      insert into crabtrap.limit_hits (proxy, key, count, expires)
      select ${this.#proxy}, key, count, now() + ms * interval '1 millisecond'
      from locked, json_to_recordset(${JSON.stringify(rows)}::text::json) as hits (key text, count int, ms int)`;
    for (const [key, count] of sent) {
      const left = this.#unsent.get(key)! - count;
      if (left > 0) this.#unsent.set(key, left);
      else this.#unsent.delete(key);
    }
  }
}
