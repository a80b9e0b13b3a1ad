/**
 * Moves the journal into the database. Each segment's offset is locked and committed with its batch, so any number
 * of loaders may run at once, and a crash or an outage loses and repeats nothing.
 */
import { Buffer } from "node:buffer";
import { appendFileSync, existsSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Sql, TransactionSql } from "postgres";
import { reconnecting } from "../db/database.ts";
import { storeLines } from "./batch.ts";
import { loadKeptPolicies } from "./policy_files.ts";
import { BATCH_BYTES, listSegments, sizeOf } from "./segment.ts";

export class Loader {
  /** The size at which each live segment was last loaded, so that an idle log asks the database nothing. */
  #loaded = new Map<string, number>();

  constructor(private sql: Sql, private folder: string, private warn: (text: string) => void) {}

  /** How much of the files that are still there has been loaded. */
  get loadedBytes(): number {
    return this.#loaded.values().reduce((sum, size) => sum + size, 0);
  }

  /** Loads every whole line that is in the journal now, and deletes the segments that are finished. */
  async load(): Promise<void> {
    await reconnecting(() => loadKeptPolicies(this.sql, this.folder));
    const loaded = new Map<string, number>();
    for (const path of listSegments(this.folder)) {
      try {
        const finished = await isFinished(path);
        const size = sizeOf(path);
        if (this.#loaded.get(path) !== size) {
          while (await reconnecting(() => this.sql.begin((sql) => this.#loadBatch(sql, path, size))));
        }
        if (finished) await this.#remove(path);
        else loaded.set(path, size);
      } catch (error) {
        // Another loader has finished the segment.
        if (!(error instanceof Deno.errors.NotFound) || existsSync(path)) throw error;
      }
    }
    this.#loaded = loaded;
  }

  /** Says whether more is left below `size`. */
  async #loadBatch(sql: TransactionSql, path: string, size: number): Promise<boolean> {
    const name = basename(path);
    const [{ offset }] = await sql`
      insert into crabtrap.segments (name) values (${name}) on conflict (name) do update set name = excluded.name
      returning loaded_bytes::float8 as offset`;
    // Opened only under the row's lock: a segment whose row was deleted is gone too, and is not read from its start.
    const text = read(path, offset, Math.min(BATCH_BYTES, Math.max(0, size - offset)));
    const full = text.length === BATCH_BYTES;
    // A last line without its end is being written, or was torn before its request could be sent.
    const length = text.lastIndexOf("\n") + 1 || (full ? BATCH_BYTES : 0);
    if (length === 0) return false;
    // Only damage leaves these: a power cut fills with zeros, and COPY's quote would swallow the lines after it.
    const lines = text.slice(0, length).replaceAll("\0", "\n").replaceAll("\x01", "\n").split("\n").filter(Boolean);
    this.#setAside(path, await storeLines(sql, lines));
    await sql`update crabtrap.segments set loaded_bytes = ${offset + length} where name = ${name}`;
    return full;
  }

  #setAside(path: string, lines: string[]): void {
    if (lines.length === 0) return;
    const file = join(dirname(path), "damaged.txt");
    appendFileSync(file, `${lines.join("\n")}\n`, { encoding: "latin1", mode: 0o600 });
    this.warn(`Damaged lines in the journal were not loaded: ${lines.length}. They are kept in ${file}.`);
  }

  async #remove(path: string): Promise<void> {
    rmSync(path, { force: true });
    // Without this a power cut could bring the file back after its offset is forgotten.
    using folder = await Deno.open(this.folder);
    await folder.sync();
    await reconnecting(() =>
      this.sql`
        with forgotten as (delete from crabtrap.segments where name = ${basename(path)})
        delete from crabtrap.batches where position < (
          select position from crabtrap.batches where loaded_at > now() - interval '1 day' order by position limit 1
        )`
    );
  }
}

async function isFinished(path: string): Promise<boolean> {
  using file = await Deno.open(path);
  return await file.tryLock(false);
}

function read(path: string, offset: number, length: number): string {
  using file = Deno.openSync(path);
  file.seekSync(offset, Deno.SeekMode.Start);
  const bytes = Buffer.allocUnsafe(length);
  let filled = 0;
  for (let count; filled < length && (count = file.readSync(bytes.subarray(filled)));) filled += count;
  return bytes.toString("latin1", 0, filled);
}
