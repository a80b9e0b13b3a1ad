/** A body of any size that has come whole, and can be read at any offset. A large one waits on disk. */
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { noteStreamed } from "./garbage.ts";

const MEMORY_BYTES = 256 * 1024;
const PIECE_BYTES = 256 * 1024;

/** Bytes in memory or on disk. A Buffer is one. */
export interface Stored {
  readonly length: number;
  subarray(start: number, end: number): Buffer;
}

export class Spool implements Stored, AsyncIterable<Buffer>, Disposable {
  length = 0;
  #memory: Buffer[] = [];
  #file?: Deno.FsFile;

  constructor(readonly folder: string) {}

  async append(chunk: Buffer): Promise<void> {
    this.length += chunk.length;
    this.#memory.push(chunk);
    if (this.length <= MEMORY_BYTES) return;
    this.#file ??= namelessFile(this.folder);
    for (const piece of this.#memory.splice(0)) {
      for (let at = 0; at < piece.length;) at += await this.#file.write(piece.subarray(at));
    }
  }

  subarray(start: number, end: number): Buffer {
    if (!this.#file) {
      if (this.#memory.length !== 1) this.#memory = [Buffer.concat(this.#memory)];
      return this.#memory[0].subarray(start, end);
    }
    const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(end, this.length) - start));
    noteStreamed(bytes.length);
    this.#file.seekSync(start, Deno.SeekMode.Start);
    return bytes.subarray(0, this.#file.readSync(bytes) ?? 0);
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Buffer> {
    for (let at = 0; at < this.length; at += PIECE_BYTES) yield this.subarray(at, at + PIECE_BYTES);
  }

  [Symbol.dispose](): void {
    this.#file?.close();
  }
}

/** With no name, no other program can open it, and a crash leaves nothing behind. */
function namelessFile(folder: string): Deno.FsFile {
  Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const path = join(folder, `spool-${crypto.randomUUID()}`);
  const file = Deno.openSync(path, { read: true, write: true, createNew: true, mode: 0o600 });
  Deno.removeSync(path);
  return file;
}
