/** Writes to stdout or stderr off the thread, since a plain write to a full pipe would stop everything on it. */
import { setTimeout as sleep } from "node:timers/promises";

/** How many characters may wait for a slow reader before `offer` drops lines. */
const MAX_WAITING = 4 * 1024 * 1024;

const encoder = new TextEncoder();

export class Outlet {
  /** How many lines `offer` has dropped. */
  dropped = 0;
  /** How many of those have been reported on stderr. */
  reported = 0;
  /** Why nothing more can be written, once that is so. */
  broken?: Error;
  /** Settles when all that was written has been taken, or cannot be. */
  flushed: Promise<void> = Promise.resolve();
  #waiting = "";
  #writing = false;

  constructor(private file: Pick<Deno.FsFile, "write">) {}

  write(text: string, ending: string = "\n"): void {
    this.#waiting += text + ending;
    if (!this.#writing) this.flushed = this.#drain();
  }

  /** Writes the line unless the reader is far behind, or gone, and says whether it did. */
  offer(line: string): boolean {
    const taken = !this.broken && this.#waiting.length <= MAX_WAITING;
    if (taken) this.write(line);
    else this.dropped++;
    return taken;
  }

  async #drain(): Promise<void> {
    this.#writing = true;
    while (this.#waiting) {
      let bytes = encoder.encode(this.#waiting);
      this.#waiting = "";
      while (bytes.length > 0 && !this.broken) bytes = bytes.subarray(await this.#writeSome(bytes));
    }
    this.#writing = false;
  }

  async #writeSome(bytes: Uint8Array): Promise<number> {
    try {
      return await this.file.write(bytes);
    } catch (error) {
      // Another program that shares the pipe or terminal has made it non-blocking.
      if (error instanceof Deno.errors.WouldBlock) await sleep(5);
      else this.broken = error as Error;
      return 0;
    }
  }
}
