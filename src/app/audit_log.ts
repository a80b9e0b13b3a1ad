/** The audit log of a running proxy. The proxy's thread only appends to the journal; the loader's does all the SQL. */
import { proxy as byReference } from "comlink";
import { strandedFolders } from "../audit/folders.ts";
import { Journal } from "../audit/journal.ts";
import { keepKey, SEALING } from "../audit/seal_files.ts";
import { backlogBytes } from "../audit/segment.ts";
import { openAuthority } from "../ca/authority.ts";
import { journalFolder } from "../db/location.ts";
import { outOfDescriptors } from "../descriptors.ts";
import { causeOf, UserError } from "../errors.ts";
import { collectorOf } from "./collector.ts";
import type { LoaderThread } from "./loader_thread.ts";
import type { Settings } from "./settings.ts";
import { startThread, type Thread } from "./threads.ts";

/** Disposing of it syncs the journal, and loads it if that is quick. What is left is loaded by whoever comes next. */
export interface AuditLog extends AsyncDisposable {
  journal: Journal;
  /** The bytes of the journal that wait for the database. */
  backlog(): number;
  /** Which records are not being loaded. Anyone may read these, so they name no path or server. */
  warnings(): string[];
}

/** The embedded database takes seconds and much memory to start, so it waits for a backlog this old or large. */
const BACKLOG_SECONDS = 15;
const BACKLOG_BYTES = 8 * 1024 * 1024;
const STALLED_MS = 5000;

export async function openAuditLog(
  settings: Settings & { retainMs?: number },
  warn: (text: string) => void,
): Promise<AuditLog> {
  const { home, databaseUrl, retainMs } = settings;
  const collector = await collectorOf(settings);
  const authority = await openAuthority(settings);
  const folder = journalFolder({ home, databaseUrl });
  try {
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
    keepKey(home, authority.deriveKey(SEALING));
  } catch (error) {
    throw new UserError(`Cannot prepare the journal in ${folder}: ${causeOf(error)}.`);
  }
  await using stack = new AsyncDisposableStack();
  let loadedBytes = 0;
  let loadedAt = performance.now();
  const loaded = byReference((bytes: number) => void ([loadedBytes, loadedAt] = [bytes, performance.now()]));
  const backlog = (): number => Math.max(0, backlogBytes(folder) - loadedBytes);
  const start = (): Promise<Thread<LoaderThread>> =>
    startThread<LoaderThread>(
      "loader",
      warn,
      (calls) => calls.start({ home, databaseUrl, retainMs, collector }, loaded),
    );
  if (databaseUrl || retainMs || collector) await stack.use(await start()).calls.opened();
  else {
    loadedAt = Infinity;
    stack.use(whenBacklogged(folder, () => (loadedAt = Math.min(loadedAt, performance.now()), start()), warn));
  }
  // A write past a limit on file size must fail, where by default it kills the process.
  const ignore = (): void => {};
  Deno.addSignalListener("SIGXFSZ", ignore);
  stack.defer(() => Deno.removeSignalListener("SIGXFSZ", ignore));
  const journal = stack.adopt(new Journal(folder, warn), (journal) => journal.close());
  const opened = stack.move();
  return {
    journal,
    backlog,
    warnings: () => [
      ...performance.now() - loadedAt > STALLED_MS && backlog() > 0 ? ["records wait for the database"] : [],
      ...!outOfDescriptors() && strandedFolders(folder).length > 0 ? ["records wait for another database"] : [],
    ],
    [Symbol.asyncDispose]: () => opened.disposeAsync(),
  };
}

function whenBacklogged(
  folder: string,
  start: () => Promise<Thread<LoaderThread>>,
  warn: (text: string) => void,
): AsyncDisposable {
  let thread: Promise<Thread<LoaderThread>> | undefined;
  let seconds = 0;

  function startIfDue(): void {
    if (thread) return;
    const bytes = backlogBytes(folder);
    if (bytes > 0) seconds++;
    if (seconds < BACKLOG_SECONDS && bytes < BACKLOG_BYTES) return;
    (thread = start()).catch((error) => {
      warn(`Records wait in the journal, since their loader cannot start: ${causeOf(error)}.`);
      thread = undefined;
    });
  }

  const timer = setInterval(startIfDue, 1000);
  return {
    async [Symbol.asyncDispose]() {
      clearInterval(timer);
      seconds = 0;
      startIfDue();
      await thread?.then((thread) => thread[Symbol.asyncDispose](), () => {});
    },
  };
}
