/** The loader's thread. It is sent a location to start, then "close". */
import { setTimeout as sleep } from "node:timers/promises";
import { type Database, openDatabase } from "../db/database.ts";
import { journalFolder, type Location } from "../db/location.ts";
import { causeOf } from "../errors.ts";
import { Loader } from "./loader.ts";

export type Report = { kind: "opened" | "closed" } | { kind: "failed" | "warning"; text: string } | {
  kind: "loaded";
  bytes: number;
};

/** Long enough that a batch's fixed costs are spread over many records. */
const PAUSE_MS = 500;

const port = self as unknown as Worker;
const report = (message: Report): void => port.postMessage(message);
const warn = (text: string): void => report({ kind: "warning", text });
const closing = new AbortController();

export function receive(message: Location | "close"): void {
  if (message === "close") closing.abort();
  else run(message).finally(() => report({ kind: "closed" }));
}

async function run(location: Location): Promise<void> {
  let database: Database;
  try {
    database = await openDatabase(location);
  } catch (error) {
    return report({ kind: "failed", text: causeOf(error) });
  }
  await using _ = database;
  report({ kind: "opened" });
  await keepLoading(new Loader(database.sql, journalFolder(location), warn));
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
