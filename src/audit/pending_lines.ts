const USUAL_BYTES = 128 * 1024;
const encoder = new TextEncoder();

/** Lines that wait for one write. Each is encoded as it comes, which tells its size and lets go of its strings. */
export class PendingLines {
  length = 0;
  #usual = new Uint8Array(USUAL_BYTES);
  #room = this.#usual;

  get bytes(): Uint8Array {
    return this.#room.subarray(0, this.length);
  }

  /** Returns its size. */
  add(line: string): number {
    const before = this.length;
    while (true) {
      const { read, written } = encoder.encodeInto(line, this.#room.subarray(this.length));
      this.length += written;
      if (read === line.length) return this.length - before;
      line = line.slice(read);
      const room = new Uint8Array(2 * this.#room.length + line.length);
      room.set(this.bytes);
      this.#room = room;
    }
  }

  clear(): void {
    this.length = 0;
    this.#room = this.#usual;
  }
}
