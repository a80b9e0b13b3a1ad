/** The loader's thread. It is sent a job to start, then "close". */
import { setTimeout as sleep } from "node:timers/promises";
import { type Database, openDatabase, reconnecting } from "../db/database.ts";
import { journalFolder, type Location } from "../db/location.ts";
import { causeOf } from "../errors.ts";
import { Loader } from "../audit/loader.ts";
import { dropOlderThan } from "../audit/retention.ts";

/** Without `retainMs` nothing is deleted. */
export type Job = Location & { retainMs?: number };

export type Report = { kind: "opened" | "closed" } | { kind: "failed" | "warning"; text: string } | {
  kind: "loaded";
  bytes: number;
};

/** Long enough that a batch's fixed costs are spread over many records. */
const PAUSE_MS = 500;
const RETENTION_PAUSE_MS = 3_600_000;

const port = self as unknown as Worker;
const report = (message: Report): void => port.postMessage(message);
const warn = (text: string): void => report({ kind: "warning", text });
const closing = new AbortController();

export function receive(message: Job | "close"): void {
  if (message === "close") closing.abort();
  else run(message).finally(() => report({ kind: "closed" }));
}

async function run({ retainMs, ...location }: Job): Promise<void> {
  let database: Database;
  try {
    database = await openDatabase(location);
  } catch (error) {
    return report({ kind: "failed", text: causeOf(error) });
  }
  await using _ = database;
  report({ kind: "opened" });
  await Promise.all([
    keepLoading(new Loader(database.sql, journalFolder(location), warn)),
    retainMs && keepDropping(database, retainMs),
  ]);
}

async function keepDropping({ sql }: Database, retainMs: number): Promise<void> {
  while (!closing.signal.aborted) {
    await reconnecting(() => dropOlderThan(sql, retainMs)).catch((error) =>
      warn(`Old records stay for another hour, since they cannot be deleted: ${causeOf(error)}.`)
    );
    await sleep(RETENTION_PAUSE_MS, undefined, { signal: closing.signal }).catch(() => {});
  }
}

async function keepLoading(loader: Loader): Promise<void> {
  let failing = false;
  while (true) {
    const last = closing.signal.aborted;
    try {
      await loader.load();
      report({ kind: "loaded", bytes: loader.loadedBytes });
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
