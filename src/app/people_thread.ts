/** The thread that keeps approvals and reloads in the database, and sends alerts. */
import { setTimeout as sleep } from "node:timers/promises";
import { type AuditReader, openAuditReader } from "../audit/reader.ts";
import { openDatabase, reconnecting } from "../db/database.ts";
import type { Location } from "../db/location.ts";
import { causeOf } from "../errors.ts";
import { lazily } from "../lazily.ts";
import { type AlertSettings, sendAlerts } from "../people/alerts.ts";
import { appeal } from "../people/appeals.ts";
import type { ApprovalStore } from "../people/approval_store.ts";
import { askPerson, takeReply } from "../people/approvals.ts";
import { recordChange } from "../people/changes.ts";
import { serveThread, warn } from "./threads.ts";

const OPENING_PAUSE_MS = 5000;

const held = new AsyncDisposableStack();
const stopping = new AbortController();
let location: Location;
let alerting: Promise<void> | undefined;

/** Its failure is no `UserError`, which would pass for the store's refusal, and tells an agent nothing of the database. */
const log = lazily(async () => {
  try {
    return held.use(await openAuditReader(location, warn));
  } catch (error) {
    warn(causeOf(error));
    throw new Error("it cannot be opened");
  }
});

async function logOnceOpen(): Promise<AuditReader | undefined> {
  do {
    const opened = await log().catch(() => undefined);
    if (opened) return opened;
  } while (await sleep(OPENING_PAUSE_MS, true, { signal: stopping.signal }).catch(() => false));
}

const store: ApprovalStore = {
  ask: async (digest, question) => await askPerson((await log()).sql, digest, question),
  takeReply: async (digest) => await takeReply((await log()).sql, digest),
  async appeal(agent, id, justification) {
    const { sql, load } = await log();
    await load();
    return await appeal(sql, agent, id, justification);
  },
};

const calls = {
  ...store,
  open(given: Location): void {
    location = given;
  },
  async logReload(where: Location, by: string): Promise<void> {
    await using database = await openDatabase(where);
    await reconnecting(() => recordChange(database.sql, by, "reload", "policies"));
  },
  alert(settings: AlertSettings): void {
    alerting = logOnceOpen().then((log) => log && sendAlerts(log, settings, warn, stopping.signal))
      .catch((error) => warn(`Alerts have stopped: ${causeOf(error)}`));
  },
  async stop(): Promise<void> {
    stopping.abort();
    await alerting;
    await held.disposeAsync();
  },
};

export type PeopleThread = typeof calls;

serveThread(calls);
