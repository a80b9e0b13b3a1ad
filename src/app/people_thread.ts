/** The thread that keeps approvals in the database, and sends alerts. */
import { openAuditReader } from "../audit/reader.ts";
import type { Location } from "../db/location.ts";
import { causeOf } from "../errors.ts";
import { lazily } from "../lazily.ts";
import { sendAlerts } from "../people/alerts.ts";
import { appeal } from "../people/appeals.ts";
import { askPerson, takeAnswer } from "../people/approvals.ts";
import type { Desk } from "../people/approval_store.ts";
import { serveThread } from "./threads.ts";
import { notice } from "../cli/output.ts";

const held = new AsyncDisposableStack();
const stopping = new AbortController();
let location: Location;
let alerting: Promise<void> | undefined;

const log = lazily(async () => held.use(await openAuditReader(location, notice)));

const desk: Desk = {
  ask: async (digest, question) => await askPerson((await log()).sql, digest, question),
  takeAnswer: async (digest) => await takeAnswer((await log()).sql, digest),
  async appeal(agent, id, justification) {
    const { sql, load } = await log();
    await load();
    return await appeal(sql, agent, id, justification);
  },
};

const calls = {
  ...desk,
  open(given: Location): void {
    location = given;
  },
  alert(settings: Parameters<typeof sendAlerts>[1]): void {
    alerting = log().then((log) => sendAlerts(log, settings, notice, stopping.signal))
      .catch((error) => notice(`Alerts have stopped: ${causeOf(error)}`));
  },
  async stop(): Promise<void> {
    stopping.abort();
    await alerting;
    await held.disposeAsync();
  },
};

export type PeopleThread = typeof calls;

serveThread(calls);
