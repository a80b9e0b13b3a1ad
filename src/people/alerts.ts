/**
 * Tells a webhook of waiting approvals and of denials. Proxies take turns by a lease in the database: a transaction
 * that stayed open during the HTTP call would block the embedded one.
 */
import { setTimeout as sleep } from "node:timers/promises";
import type { Sql } from "postgres";
import { firstIdAt } from "../audit/id.ts";
import type { AuditReader } from "../audit/reader.ts";
import { causeOf } from "../errors.ts";
import { readDigest } from "./alert_digest.ts";
import { type AlertMessage, approvalsMessage, digestMessages } from "./alert_messages.ts";
import { DeliveryError, Webhook } from "./alert_webhook.ts";
import { pendingApprovals } from "./approvals.ts";

/** Slack takes one message a second. */
const POLL_MS = 1000;
const MAX_PAUSE_SECONDS = 300;
/** For the last turn, so that a short `run` still reports its denials. */
const GRACE_MS = 3000;

export interface AlertSettings {
  webhook: string;
  dashboard?: string;
  proxy?: string;
}

export async function sendAlerts(
  log: AuditReader,
  settings: AlertSettings,
  warn: (text: string) => void,
  signal: AbortSignal,
): Promise<void> {
  using webhook = new Webhook(settings.webhook, settings.proxy);
  const cutOff = new AbortController();
  signal.addEventListener("abort", () => Deno.unrefTimer(+setTimeout(() => cutOff.abort(), GRACE_MS)));
  const sender = new Sender(log.sql, (message) => webhook.post(message, cutOff.signal), settings.dashboard);
  let warned: string | undefined;
  for (let last = false; !last;) {
    last = signal.aborted;
    try {
      // The last turn must not fall into the pause after the one before.
      if (last) await Promise.all([log.load(), sender.rested()]);
      if (await sender.takeTurn()) warned = undefined;
    } catch (error) {
      const place = error instanceof DeliveryError ? "the webhook" : "the database";
      const text = `Alerts wait for ${place}, and will be sent again: ${causeOf(error)}.`;
      if (text !== warned) warn(warned = text);
    }
    await sleep(POLL_MS, undefined, { signal }).catch(() => {});
  }
}

class Sender {
  #id = crypto.randomUUID();
  #enrolled = false;
  #rest: Promise<void> = Promise.resolve();

  constructor(private sql: Sql, private post: (message: AlertMessage) => Promise<void>, private dashboard?: string) {}

  /** Sends what is due, unless another proxy is at it. Returns whether it had a turn. */
  async takeTurn(): Promise<boolean> {
    const { sql } = this;
    if (!this.#enrolled) {
      const start = firstIdAt(new Date(performance.timeOrigin));
      await sql`insert into crabtrap.alerts (first_id) values (${start}) on conflict do nothing`;
      this.#enrolled = true;
    }
    const [turn] = await sql`
      update crabtrap.alerts set sender = ${this.#id}, busy_until = now() + interval '30 seconds'
      where busy_until <= now() and (
        digest_due <= now() and position < (select max(position) from crabtrap.batches)
        or exists (
          select from crabtrap.approvals
          where not closed and state = 'pending' and expires_at > now() and alerted_at is null
        )
      ) returning failures, digest_due <= now() as digest`;
    if (!turn) return false;
    try {
      const sent = await this.#sendApprovals();
      if (turn.digest) await this.#sendDigest(sent);
    } catch (error) {
      const asked = error instanceof DeliveryError ? error.retryAfterSeconds : 0;
      await this.#release(turn.failures + 1, Math.min(Math.max(2 ** turn.failures, asked), MAX_PAUSE_SECONDS));
      throw error;
    }
    await this.#release(0, POLL_MS / 1000);
    this.#rest = sleep(POLL_MS);
    return true;
  }

  rested(): Promise<void> {
    return this.#rest;
  }

  async #sendApprovals(): Promise<boolean> {
    const { sql } = this;
    const rows = await sql`select id from crabtrap.approvals where not closed and alerted_at is null`;
    const unsent = new Set(rows.map(({ id }) => id));
    if (unsent.size === 0) return false;
    const approvals = (await pendingApprovals(sql)).filter(({ id }) => unsent.has(id));
    if (approvals.length === 0) return false;
    await this.#renew();
    const { message, ids } = approvalsMessage(approvals, this.dashboard);
    await this.post(message);
    await sql`update crabtrap.approvals set alerted_at = now() where id in ${sql(ids)}`;
    return true;
  }

  async #sendDigest(afterAnother: boolean): Promise<void> {
    const digest = await readDigest(this.sql, () => this.#renew());
    if (!digest) return;
    for (const [index, message] of (digest.total > 0 ? digestMessages(digest, this.dashboard) : []).entries()) {
      if (index > 0 || afterAnother) await sleep(POLL_MS).then(() => this.#renew());
      await this.post(message);
    }
    await this.sql`
      update crabtrap.alerts set position = ${digest.position},
        digest_due = now() + ${digest.total > 0 ? 60 : 0}::int * interval '1 second'`;
  }

  async #renew(): Promise<void> {
    const { count } = await this.sql`
      update crabtrap.alerts set busy_until = now() + interval '30 seconds' where sender = ${this.#id}`;
    if (count === 0) throw new Error("it was so slow that another proxy took over");
  }

  async #release(failures: number, pauseSeconds: number): Promise<void> {
    await this.sql`
      update crabtrap.alerts set failures = ${failures}, busy_until = now() + ${pauseSeconds}::int * interval '1 second'
      where sender = ${this.#id}`;
  }
}
