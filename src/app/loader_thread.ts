/** The thread that loads the journal into the database, deletes old records, and exports new ones. */
import { setTimeout as sleep } from "node:timers/promises";
import { closeUnfinished } from "../audit/amend.ts";
import { firstIdAt } from "../audit/id.ts";
import { Loader } from "../audit/loader.ts";
import { dropOlderThan } from "../audit/retention.ts";
import { Sealer } from "../audit/sealer.ts";
import { type Database, openDatabase, reconnecting } from "../db/database.ts";
import type { Location } from "../db/location.ts";
import { isWantOfDescriptors, NO_DESCRIPTORS } from "../descriptors.ts";
import { causeOf } from "../errors.ts";
import type { CollectorSettings } from "../traffic/collector.ts";
import { serveThread, warn } from "./threads.ts";

/** Without `retainMs` nothing is deleted. */
export type LoaderSettings = Location & { retainMs?: number; collector?: CollectorSettings };

/** Long enough that a batch's fixed costs are spread over many records. */
const PAUSE_MS = 500;
/** No statement of a batch takes this long. */
const SILENCE_MS = 15_000;
const RETENTION_SILENCE_MS = 900_000;
const OPENING_PAUSE_MS = 5000;
const HOUR_MS = 3_600_000;
/** A record that has had no outcome for this long is taken for final, since its proxy's home may be lost. */
const FORGOTTEN_MS = 24 * HOUR_MS;

const closing = new AbortController();
const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal: closing.signal }).catch(() => {});
const firstOpening = Promise.withResolvers<void>();
let awaited = false;
let running: Promise<void> | undefined;

const calls = {
  /** `loaded` hears how many of the journal's bytes are in the database. */
  start(settings: LoaderSettings, loaded: (bytes: number) => void): void {
    running = run(settings, loaded);
  },

  /** Returns once the database is open, and throws if the first try has failed. */
  opened(): Promise<void> {
    awaited = true;
    return firstOpening.promise;
  },

  /** Loads once more, and closes the database. */
  async stop(): Promise<void> {
    closing.abort();
    await running;
  },
};

export type LoaderThread = typeof calls;

serveThread(calls);

async function run(settings: LoaderSettings, loaded: (bytes: number) => void): Promise<void> {
  await using database = await openPatiently(settings);
  if (!database) return;
  const { collector } = settings;
  const firstLoad = Promise.withResolvers<void>();
  const lastLoad = new AbortController();
  await Promise.all([
    keepLoading(new Loader(database.sql, settings, warn), (bytes) => (firstLoad.resolve(), loaded(bytes)))
      .finally(() => (firstLoad.resolve(), lastLoad.abort())),
    collector &&
    import("../traffic/export.ts").then(({ exportLog }) => exportLog(database.sql, collector, warn, lastLoad.signal)),
    // The journal shows what the clock said earlier, so it is loaded before anything is deleted.
    settings.retainMs && firstLoad.promise.then(() => keepDropping(settings, settings.retainMs!)),
  ]);
}

async function openPatiently(location: Location): Promise<Database | undefined> {
  do {
    try {
      const database = await openDatabase(location, SILENCE_MS);
      firstOpening.resolve();
      return database;
    } catch (error) {
      if (awaited) firstOpening.reject(error);
      else warn(`${causeOf(error)} Records wait in the journal.`);
    }
    await pause(OPENING_PAUSE_MS);
  } while (!closing.signal.aborted);
}

async function keepDropping(location: Location, retainMs: number): Promise<void> {
  while (!closing.signal.aborted) {
    try {
      await using database = await openDatabase(location, RETENTION_SILENCE_MS);
      await reconnecting(() => dropOlderThan(new Sealer(database.sql, location, warn), retainMs));
    } catch (error) {
      warn(`Old records stay for another hour, since they cannot be deleted: ${causeOf(error)}.`);
    }
    await pause(HOUR_MS);
  }
}

async function keepLoading(loader: Loader, loaded: (bytes: number) => void): Promise<void> {
  let failing = false;
  let sweptAt = performance.now();
  while (true) {
    const last = closing.signal.aborted;
    try {
      await loader.load();
      loaded(loader.loadedBytes);
      if (performance.now() - sweptAt > HOUR_MS) {
        await closeUnfinished(loader.sealer, (sql) => sql`id < ${firstIdAt(new Date(Date.now() - FORGOTTEN_MS))}`);
        sweptAt = performance.now();
      }
      if (failing) warn("The database takes records again.");
      failing = false;
    } catch (error) {
      const why = isWantOfDescriptors(error) ? NO_DESCRIPTORS : `the database cannot take them: ${causeOf(error)}`;
      if (!failing) warn(`Records wait in the journal, since ${why}.`);
      failing = true;
    }
    if (last) return;
    await pause(PAUSE_MS);
  }
}
