/** Bounds a listener's connections, so that whoever floods it cannot keep the others out. */
import type { Duplex } from "node:stream";

/** One holder gets this many places for each that it leaves free, so three quarters of an empty proxy. */
const GREED = 3;

export class Admission {
  /** The connections that nobody holds yet, oldest first. */
  #strangers = new Set<Duplex>();
  #held = new Map<string, number>();
  #free: number;

  constructor(readonly capacity: number) {
    this.#free = capacity;
  }

  get full(): boolean {
    return this.#free === 0;
  }

  /** A new connection always gets in, at the cost of the oldest that has not yet said whose it is. */
  enter(socket: Duplex): void {
    this.#strangers.add(socket.once("close", () => this.#strangers.delete(socket)));
    const room = this.#free * GREED / (GREED + 1) + Math.max(4, this.capacity / 64);
    for (const oldest of this.#strangers) {
      if (this.#strangers.size <= room) break;
      this.#strangers.delete(oldest);
      oldest.destroy();
    }
  }

  isStranger(socket: Duplex): boolean {
    return this.#strangers.has(socket);
  }

  /** Gives a stranger one of the holder's places until it closes, and says whether there was one. */
  seat(socket: Duplex, holder: string): boolean {
    const leave = this.take(holder);
    if (leave) this.#strangers.delete(socket.once("close", leave));
    return leave !== undefined;
  }

  /** Returns the function that gives the place back, or nothing if the holder has its share already. */
  take(holder: string): (() => void) | undefined {
    if ((this.#held.get(holder) ?? 0) >= this.#free * GREED) return undefined;
    this.#count(holder, 1);
    return () => this.#count(holder, -1);
  }

  #count(holder: string, change: number): void {
    const held = (this.#held.get(holder) ?? 0) + change;
    if (held > 0) this.#held.set(holder, held);
    else this.#held.delete(holder);
    this.#free -= change;
  }
}
