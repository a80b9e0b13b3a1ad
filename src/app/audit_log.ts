/** The audit log as the proxy sees it. Its thread only appends to the journal; a Worker does all the SQL. */
import { journalFolder } from "../db/location.ts";
import { causeOf, UserError } from "../errors.ts";
import { ENTRY } from "./threads.ts";
import { Journal } from "../audit/journal.ts";
import type { Opening, Outcome } from "../audit/record.ts";
import { backlogBytes } from "../audit/segment.ts";
import type { Job, Report } from "./loader_thread.ts";

export interface AuditLog {
  /** Returns once the record is in the journal. If it throws, the request must be refused. */
  begin(opening: Opening): void;
  /** Whether the journal is full, or its last write failed. */
  readonly failing: boolean;
  /** The bytes of the journal that wait for the database. */
  backlog(): number;
  /** Never throws. */
  finish(id: string, outcome: Outcome): void;
  /** Syncs the journal, and loads it if that is quick. What is left is loaded by whoever comes next. */
  close(): Promise<void>;
}

/** The embedded database takes seconds and much memory to start, so it waits for a backlog this old or large. */
const BACKLOG_SECONDS = 15;
const BACKLOG_BYTES = 8 * 1024 * 1024;
const CLOSE_MS = 5000;

export async function openAuditLog(
  { home, databaseUrl, retainMs }: Job,
  warn: (text: string) => void,
): Promise<AuditLog> {
  const folder = journalFolder({ home, databaseUrl });
  try {
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new UserError(`Cannot make the journal's folder ${folder}: ${causeOf(error)}.`);
  }
  let loadedBytes = 0;
  const start = () => startLoader({ home, databaseUrl, retainMs }, warn, (bytes) => loadedBytes = bytes);
  const loader = databaseUrl || retainMs ? start() : whenBacklogged(folder, start, warn);
  await loader.opened;
  const journal = new Journal(folder, warn);
  // A write past a limit on file size must fail, where by default it kills the process.
  const ignore = () => {};
  Deno.addSignalListener("SIGXFSZ", ignore);
  return {
    begin: (opening) => journal.begin(opening),
    get failing() {
      return journal.failing;
    },
    backlog: () => Math.max(0, backlogBytes(folder) - loadedBytes),
    finish: (id, outcome) => journal.finish(id, outcome),
    async close() {
      await journal.close();
      await loader.close();
      Deno.removeSignalListener("SIGXFSZ", ignore);
    },
  };
}

interface LoaderThread {
  opened?: Promise<void>;
  close(): Promise<void>;
}

function startLoader(
  job: Job,
  warn: (text: string) => void,
  loaded: (bytes: number) => void,
): Required<LoaderThread> {
  const [opened, closed] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  const worker = new Worker(ENTRY, { type: "module" });
  worker.onmessage = ({ data }: MessageEvent<Report>) => {
    if (data.kind === "warning") warn(data.text);
    else if (data.kind === "loaded") loaded(data.bytes);
    else if (data.kind === "failed") opened.reject(new UserError(data.text));
    else (data.kind === "opened" ? opened : closed).resolve();
  };
  worker.onerror = (event) => {
    // The proxy carries on, since the journal keeps its records.
    event.preventDefault();
    warn(`Records wait in the journal, since the loader has stopped: ${event.message}`);
    opened.reject(new Error(event.message));
    closed.resolve();
  };
  worker.postMessage(job);
  const ended = closed.promise.then(() => worker.terminate());
  return {
    opened: opened.promise,
    async close() {
      worker.postMessage("close");
      const timer = setTimeout(closed.resolve, CLOSE_MS);
      await ended;
      clearTimeout(timer);
    },
  };
}

function whenBacklogged(
  folder: string,
  start: () => Required<LoaderThread>,
  warn: (text: string) => void,
): LoaderThread {
  let loader: LoaderThread | undefined;
  let seconds = 0;

  function startIfDue(): void {
    if (loader) return;
    const bytes = backlogBytes(folder);
    if (bytes > 0) seconds++;
    if (seconds < 0 || (seconds < BACKLOG_SECONDS && bytes < BACKLOG_BYTES)) return;
    (loader = start()).opened.catch((error) => {
      warn(`${causeOf(error)} Records wait in the journal.`);
      // It tries again in a minute.
      [loader, seconds] = [undefined, -60];
    });
  }

  const timer = setInterval(startIfDue, 1000);
  return {
    async close() {
      clearInterval(timer);
      seconds = 0;
      startIfDue();
      await loader?.close();
    },
  };
}
