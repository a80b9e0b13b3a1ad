/** One file of the journal. Its writer holds a lock on it, so a segment that is not locked will never grow. */
import { Buffer } from "node:buffer";
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { firstIdAt, newId, timeOfId } from "./id.ts";

/** The most that is loaded at once, unless it is one line. */
export const BATCH_BYTES = 4 * 1024 * 1024;
export const MAX_LINE_BYTES = 10 * 1024 * 1024;

/** Oldest first, so that an opening is always loaded before its outcome. */
export const listSegments = (folder: string): string[] => listFiles(folder, ".log");

/** Each process that writes holds a lock on one of these. Once it is free, no outcome of that process will come. */
export const listWriters = (folder: string): string[] => listFiles(folder, ".writer");
export const lockAsWriter = (folder: string, writer: string): Deno.FsFile =>
  createLocked(join(folder, `running.${writer}.writer`), () => {});

function listFiles(folder: string, ending: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder).filter((name) => name.endsWith(ending)).sort().map((name) => join(folder, name));
}

/** The parts of a file's name. Release 0.1 named no writer. */
export function partsOfName(path: string): { name: string; writer?: string } {
  const [start, ...rest] = basename(path).split(".");
  return { name: `${start}.log`, writer: rest.at(-2) };
}

export function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

/** Whether a running process holds this file. One that is gone is not held. */
export function isLocked(path: string): boolean {
  try {
    using file = Deno.openSync(path);
    return !file.tryLockSync(false);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return false;
    throw error;
  }
}

export class JournalSegment {
  readonly path: string;
  size = 0;
  #file: Deno.FsFile;

  /** `writer` is the process's own random id. */
  constructor(folder: string, writer: string = crypto.randomUUID()) {
    this.path = join(folder, `${nextName(folder)}.${writer}.log`);
    this.#file = createLocked(this.path, () => {});
  }

  /** After a failure the file may end in half a line, so nothing more may be appended. */
  append(bytes: Uint8Array): void {
    writeAll(this.#file, bytes);
    this.size += bytes.length;
  }

  /** Writes the file again from the open handle if it was deleted, and says whether it was. */
  restoreIfDeleted(): boolean {
    if (existsSync(this.path)) return false;
    const restored = createLocked(this.path, (file) => {
      const chunk = Buffer.allocUnsafe(BATCH_BYTES);
      this.#file.seekSync(0, Deno.SeekMode.Start);
      for (let length; (length = this.#file.readSync(chunk));) writeAll(file, chunk.subarray(0, length));
    });
    this.#file.close();
    this.#file = restored;
    return true;
  }

  close(): void {
    this.#file.close();
    if (this.size === 0) rmSync(this.path, { force: true });
  }
}

/** It sorts after those that are there, even if the clock has been set back. */
function nextName(folder: string): string {
  const { id } = newId();
  const latest = timeOfId(basename(listSegments(folder).at(-1) ?? ""));
  const earliest = firstIdAt(new Date((latest || 0) + 1));
  return id > earliest ? id : earliest.slice(0, 13) + id.slice(13);
}

/** It gets its name only once it is locked, or a loader could take it for finished and delete it. */
function createLocked(path: string, fill: (file: Deno.FsFile) => void): Deno.FsFile {
  Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.new`;
  const file = Deno.openSync(draft, { createNew: true, read: true, append: true, mode: 0o600 });
  try {
    file.lockSync(true);
    fill(file);
    Deno.renameSync(draft, path);
    return file;
  } catch (error) {
    file.close();
    rmSync(draft, { force: true });
    throw error;
  }
}

function writeAll(file: Deno.FsFile, bytes: Uint8Array): void {
  let written = file.writeSync(bytes);
  while (written < bytes.length) written += file.writeSync(bytes.subarray(written));
}

export function backlogBytes(folder: string): number {
  try {
    return listSegments(folder).reduce((bytes, path) => bytes + sizeOf(path), 0);
  } catch {
    // The journal reports a folder that is broken.
    return 0;
  }
}

/** Throws unless the folder takes bytes. A full disk still takes an empty file. */
export function probeFolder(folder: string): void {
  Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const probe = Deno.makeTempFileSync({ dir: folder });
  try {
    Deno.writeTextFileSync(probe, "probe");
  } finally {
    Deno.removeSync(probe);
  }
}
