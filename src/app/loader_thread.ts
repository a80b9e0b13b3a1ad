/** The thread that loads the journal into the database, and deletes old records. */
import { setTimeout as sleep } from "node:timers/promises";
import { Loader } from "../audit/loader.ts";
import { dropOlderThan } from "../audit/retention.ts";
import { type Database, openDatabase, reconnecting } from "../db/database.ts";
import { journalFolder, type Location } from "../db/location.ts";
import { causeOf } from "../errors.ts";
import { serveThread, warn } from "./threads.ts";

/** Without `retainMs` nothing is deleted. */
export type LoaderSettings = Location & { retainMs?: number };

/** Long enough that a batch's fixed costs are spread over many records. */
const PAUSE_MS = 500;
const OPENING_PAUSE_MS = 5000;
const RETENTION_PAUSE_MS = 3_600_000;

const closing = new AbortController();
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
  await Promise.all([
    keepLoading(new Loader(database.sql, journalFolder(settings), warn), loaded),
    settings.retainMs && keepDropping(database, settings.retainMs),
  ]);
}

async function openPatiently(location: Location): Promise<Database | undefined> {
  do {
    try {
      const database = await openDatabase(location);
      firstOpening.resolve();
      return database;
    } catch (error) {
      if (awaited) firstOpening.reject(error);
      else warn(`${causeOf(error)} Records wait in the journal.`);
    }
    await sleep(OPENING_PAUSE_MS, undefined, { signal: closing.signal }).catch(() => {});
  } while (!closing.signal.aborted);
}

async function keepDropping({ sql }: Database, retainMs: number): Promise<void> {
  while (!closing.signal.aborted) {
    await reconnecting(() => dropOlderThan(sql, retainMs)).catch((error) =>
      warn(`Old records stay for another hour, since they cannot be deleted: ${causeOf(error)}.`)
    );
    await sleep(RETENTION_PAUSE_MS, undefined, { signal: closing.signal }).catch(() => {});
  }
}

async function keepLoading(loader: Loader, loaded: (bytes: number) => void): Promise<void> {
  let failing = false;
  while (true) {
    const last = closing.signal.aborted;
    try {
      await loader.load();
      loaded(loader.loadedBytes);
      if (failing) warn("The database takes records again.");
      failing = false;
    } catch (error) {
      if (!failing) warn(`Records wait in the journal, since the database cannot take them: ${causeOf(error)}.`);
      failing = true;
    }
    if (last) return;
    await sleep(PAUSE_MS, undefined, { signal: closing.signal }).catch(() => {});
  }
}
