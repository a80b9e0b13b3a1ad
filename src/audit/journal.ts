/** Appends records to this process's segments. When `begin` returns, the record survives a kill of the process. */
import { causeOf } from "../errors.ts";
import { JournalShares } from "./journal_shares.ts";
import { openingLine, outcomeLine } from "./line.ts";
import { PendingLines } from "./pending_lines.ts";
import type { Opening, Outcome } from "./record.ts";
import { backlogBytes, JournalSegment, lockAsWriter, MAX_LINE_BYTES, probeFolder } from "./segment.ts";

const JOURNAL_BYTES = 1024 ** 3;
const SEGMENT_BYTES = 16 * 1024 * 1024;
/** How long an outcome waits to share the write of the next opening. */
const FLUSH_MS = 5;
const SYNC_MS = 1000;
/** Looking for the file costs as much as a write, so a busy proxy does it only this often. */
const CHECK_MS = 50;
/** Outcomes are kept while the journal cannot be written, up to this many bytes. */
const MAX_PENDING = 16 * 1024 * 1024;

/** Empty lines, which the loader skips. They find out that the disk has room again, since no request may come to. */
const PROBE = "\n".repeat(4096);

export class Journal {
  /** Set where the proxy has several agents, so that each gets only a share. */
  shared = false;

  #shares: JournalShares;
  #segment?: JournalSegment;
  #writer = crypto.randomUUID();
  #writerLock?: Deno.FsFile;
  #pending = new PendingLines();
  #flushTimer?: ReturnType<typeof setTimeout>;
  #syncTimer = setInterval(() => this.#sync(), SYNC_MS);
  #syncing = Promise.resolve();
  #unsynced = new Set<string>();
  #checkedAt = 0;
  #failing = false;
  #closed = false;

  /** The size of the folder, which loaders and other proxies change too: as last measured, plus our writes since. */
  #size: number;

  constructor(private folder: string, private warn: (text: string) => void, private maxBytes = JOURNAL_BYTES) {
    this.#size = backlogBytes(folder);
    this.#shares = new JournalShares(maxBytes);
    try {
      // A proxy that starts on a full disk must not look ready until its first request.
      probeFolder(folder);
    } catch (error) {
      this.#fail(error);
    }
  }

  get #full(): boolean {
    return this.#size >= this.maxBytes;
  }

  get failing(): boolean {
    return this.#failing || this.#full;
  }

  begin(opening: Opening): void {
    if (this.#full) throw new Error("it is full of records that wait for the database");
    if (this.shared && this.#shares.isOver(opening.agent, this.#size)) {
      throw new Error(`${opening.agent} has filled its share of it with records that wait for the database`);
    }
    const size = this.#write(openingLine(opening));
    this.#shares.charge(opening.agent, size, this.#size);
  }

  finish(id: string, outcome: Outcome, agent?: string): void {
    if (this.#closed || this.#pending.length > MAX_PENDING) return;
    const size = this.#pending.add(outcomeLine(id, outcome));
    if (agent !== undefined) this.#shares.charge(agent, size, this.#size);
    this.#flushTimer ??= setTimeout(() => this.#flush(), FLUSH_MS);
  }

  async close(): Promise<void> {
    clearInterval(this.#syncTimer);
    this.#checkedAt = 0;
    const synced = this.#sync();
    this.#closed = true;
    this.#endSegment();
    this.#writerLock?.close();
    this.#writerLock = undefined;
    await synced;
  }

  /** Writes the waiting outcomes, then the line, and returns its size. After a failure only the outcomes wait. */
  #write(line: string): number {
    if (this.#closed) throw new Error("the journal is closed");
    const size = this.#pending.add(line);
    try {
      if (size > MAX_LINE_BYTES) throw new Error("the record is too large for the journal");
      this.#writePending();
      return size;
    } catch (error) {
      this.#pending.length -= size;
      throw error;
    }
  }

  /** An outcome that a failure makes it write twice is harmless. */
  #writePending(): void {
    try {
      this.#restoreIfDeleted();
      if (this.#pending.length === 0) return;
      if (this.#segment && this.#segment.size >= SEGMENT_BYTES) this.#endSegment();
      if (!this.#segment) this.#unsynced.add(this.folder);
      this.#writerLock ??= lockAsWriter(this.folder, this.#writer);
      const segment = this.#segment ??= new JournalSegment(this.folder, this.#writer);
      try {
        segment.append(this.#pending.bytes);
      } catch (error) {
        this.#endSegment();
        throw error;
      }
      this.#size += this.#pending.length;
      this.#unsynced.add(segment.path);
      this.#pending.clear();
    } catch (error) {
      this.#fail(error);
      throw error;
    }
    if (this.#failing) this.warn("The journal can be written again.");
    this.#failing = false;
  }

  #fail(error: unknown): void {
    if (!this.#failing) this.warn(`Cannot write the journal in ${this.folder}: ${causeOf(error)}.`);
    this.#failing = true;
  }

  #restoreIfDeleted(): void {
    const now = Date.now();
    if (Math.abs(now - this.#checkedAt) < CHECK_MS) return;
    if (this.#segment?.restoreIfDeleted()) {
      this.#unsynced.add(this.folder).add(this.#segment.path);
      this.warn(`${this.#segment.path} was deleted and is restored; any older segment that was deleted is lost.`);
    }
    this.#checkedAt = now;
  }

  #endSegment(): void {
    const segment = this.#segment;
    this.#segment = undefined;
    segment?.close();
  }

  #flush(): void {
    clearTimeout(this.#flushTimer);
    this.#flushTimer = undefined;
    try {
      this.#write(this.#failing ? PROBE : "");
    } catch {
      // It has been reported, and the outcomes wait for the next write.
    }
  }

  /** Syncs on a handle of its own, off this thread, so that no request waits for the disk. */
  #sync(): Promise<void> {
    this.#flush();
    this.#size = backlogBytes(this.folder);
    // Only a segment that has ended is deleted once it is loaded.
    if (this.#size > this.maxBytes / 2) this.#endSegment();
    this.#shares.shrinkTo(this.#size);
    return this.#syncing = this.#syncing.then(async () => {
      for (const path of [...this.#unsynced]) {
        this.#unsynced.delete(path);
        try {
          using file = await Deno.open(path);
          await file.syncData();
        } catch (error) {
          // A segment that is gone has been loaded.
          if (!(error instanceof Deno.errors.NotFound)) this.warn(`Cannot sync ${path}: ${causeOf(error)}.`);
        }
      }
    });
  }
}
