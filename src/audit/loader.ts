/**
 * Moves the journal into the database. Each segment's offset is locked and committed with its batch, so any number
 * of loaders may run at once, and a crash or an outage loses and repeats nothing.
 */
import { Buffer } from "node:buffer";
import { appendFileSync, existsSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Sql, TransactionSql } from "postgres";
import { reconnecting } from "../db/database.ts";
import { journalFolder, type Location } from "../db/location.ts";
import { latin1Bytes } from "../http/latin1.ts";
import { type Slice, sliceOf } from "../http/slices.ts";
import { lazily } from "../lazily.ts";
import { shortHash } from "../short_hash.ts";
import { closeUnfinished } from "./amend.ts";
import { storeLines } from "./batch.ts";
import { noteTime } from "./clock.ts";
import { mark, markerOf, otherFolders } from "./folders.ts";
import { hasReleasedLines, upgradedLine } from "./format_1.ts";
import { loadKeptPolicies } from "./policy_files.ts";
import { Sealer, type Sealing } from "./sealer.ts";
import { BATCH_BYTES, isLocked, listSegments, listWriters, MAX_LINE_BYTES, partsOfName, sizeOf } from "./segment.ts";

const LINE_END = 10;

export class Loader {
  /** The size at which each live segment was last loaded, so that an idle log asks the database nothing. */
  #loaded = new Map<string, number>();

  /** The folders that this log had under other URLs. */
  #earlierFolders = lazily(() => reconnecting(() => this.#findEarlierFolders()));
  readonly sealer: Sealer;

  constructor(private sql: Sql, private location: Location, private warn: (text: string) => void) {
    this.sealer = new Sealer(sql, location, warn);
  }

  /** How much of the files that are still there has been loaded. */
  get loadedBytes(): number {
    return this.#loaded.values().reduce((sum, size) => sum + size, 0);
  }

  /** Loads every whole line that is in the journal now, and deletes the segments that are finished. */
  async load(): Promise<void> {
    for (const folder of await this.#earlierFolders()) {
      // Its proxy may be writing to the original, of which this database is only a copy.
      if (!listSegments(folder).some(isLocked)) await this.#loadFolder(folder);
    }
    this.#loaded = await this.#loadFolder(journalFolder(this.location));
  }

  async #findEarlierFolders(): Promise<string[]> {
    if (!this.location.databaseUrl) return [];
    const [{ id, begun }] = await this.sql`
      select id, array(select name from crabtrap.segments) as begun from crabtrap.identity`;
    mark(this.location, id);
    // Release 0.1 left no marker, but this log may have begun to load the folder.
    const isBegun = (folder: string): boolean => listSegments(folder).some((path) => begun.includes(basename(path)));
    return otherFolders(journalFolder(this.location)).filter((folder) =>
      basename(folder) !== "embedded" && (markerOf(folder)?.log === id || isBegun(folder))
    );
  }

  /** Returns the sizes of the segments that are still live. */
  async #loadFolder(folder: string): Promise<Map<string, number>> {
    await reconnecting(() => loadKeptPolicies(this.sql, folder));
    const loaded = new Map<string, number>();
    // Looked for first, so that all that they wrote is among the segments.
    const gone = listWriters(folder).filter((path) => !isLocked(path));
    const segments = listSegments(folder);
    for (const path of segments) {
      try {
        const finished = !isLocked(path);
        const size = sizeOf(path);
        if (this.#loaded.get(path) !== size) {
          while (await this.sealer.commit((sql, seal) => this.#loadBatch(sql, seal, path, size)));
        }
        if (finished) await this.#remove(path);
        else loaded.set(path, size);
      } catch (error) {
        // Another loader has finished the segment.
        if (!(error instanceof Deno.errors.NotFound) || existsSync(path)) throw error;
      }
    }
    const released = segments.find((path) => !partsOfName(path).writer && !loaded.has(path));
    for (const path of released ? [...gone, released] : gone) {
      await closeUnfinished(this.sealer, (sql) => sql`writer = ${writerOf(path)}`);
      rmSync(path, { force: true });
    }
    return loaded;
  }

  /** Says whether more is left below `size`. */
  async #loadBatch(sql: TransactionSql, seal: Sealing, path: string, size: number): Promise<boolean> {
    const { name, writer } = partsOfName(path);
    const [{ stored, proof }] = await sql`
      insert into crabtrap.segments (name) values (${name}) on conflict (name) do update set name = excluded.name
      returning loaded_bytes::float8 as stored, proof`;
    const offset = !writer || proof === proofOf(path, stored) ? stored : 0;
    if (offset !== stored) {
      this.warn(`Someone has changed how far the journal's ${name} counts as loaded, so it is loaded from its start.`);
    }
    // Opened only under the row's lock: a segment whose row was deleted is gone too, and is not read from its start.
    const left = Math.max(0, size - offset);
    let bytes = read(path, offset, Math.min(BATCH_BYTES, left));
    if (bytes.lastIndexOf(LINE_END) < 0) bytes = read(path, offset, Math.min(MAX_LINE_BYTES, left));
    // A last line without its end is being written, or was torn before its request could be sent.
    const length = bytes.lastIndexOf(LINE_END) + 1 || (bytes.length === MAX_LINE_BYTES ? MAX_LINE_BYTES : 0);
    if (length === 0) return false;
    this.#setAside(path, await storeLines(sql, loadable(sliceOf(bytes.subarray(0, length))), writerOf(path), seal));
    await sql`
      update crabtrap.segments set loaded_bytes = ${offset + length}, proof = ${proofOf(path, offset + length)}
      where name = ${name}`;
    await noteTime(sql, statSync(path).mtimeMs);
    return length < left;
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
    using folder = await Deno.open(dirname(path));
    await folder.sync();
    await reconnecting(() =>
      this.sql`
        with forgotten as (delete from crabtrap.segments where name = ${partsOfName(path).name})
        delete from crabtrap.batches where position < (
          select position from crabtrap.batches where loaded_at > now() - interval '1 day' order by position limit 1
        )`
    );
  }
}

/** The database never learns a writer's id, so that it can serve as the secret of these proofs. */
const writerOf = (path: string): string => shortHash(partsOfName(path).writer ?? "");
const proofOf = (path: string, offset: number): string => shortHash(`${offset} ${basename(path)}`);

function read(path: string, offset: number, length: number): Buffer {
  using file = Deno.openSync(path);
  file.seekSync(offset, Deno.SeekMode.Start);
  const bytes = Buffer.allocUnsafe(length);
  let filled = 0;
  for (let count; filled < length && (count = file.readSync(bytes.subarray(filled)));) filled += count;
  return bytes.subarray(0, filled);
}

/** Whole lines in today's columns, which they nearly always are already. */
function loadable({ bytes, text }: Slice): Slice {
  // Only damage leaves these: a power cut fills with zeros, and COPY's quote would swallow the lines after it.
  const damaged = text.includes("\0") || text.includes("\x01") || !text.endsWith("\n");
  if (!damaged && !hasReleasedLines(text)) return { bytes, text };
  const lines = text.replaceAll("\0", "\n").replaceAll("\x01", "\n").split("\n").filter(Boolean);
  return sliceOf(latin1Bytes(`${lines.map(upgradedLine).join("\n")}\n`));
}
