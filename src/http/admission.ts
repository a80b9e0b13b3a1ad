/** Bounds a listener's connections, so that whoever floods it cannot keep the others out. */
import type { Duplex } from "node:stream";
import { reset } from "./sockets.ts";

/** One holder gets this many places for each that it leaves free, so three quarters of an empty proxy. */
const GREED = 3;
const MAX_EVICTED = 256;

/** Its "cut" event tells the records of the requests under way that it was not the agent that hung up. */
export function cut(socket: Duplex, why: string): void {
  socket.emit("cut", `the proxy cut the connection, since ${why}`);
  reset(socket);
}

export class Admission {
  /** The connections that nobody holds yet, oldest first. */
  #strangers = new Set<Duplex>();
  #seated = new Map<string, Set<Duplex>>();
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
      cut(oldest, "too many had not logged in");
    }
  }

  isStranger(socket: Duplex): boolean {
    return this.#strangers.has(socket);
  }

  /** Gives a stranger one of the holder's places until it closes, and says whether there was one. */
  seat(socket: Duplex, holder: string): boolean {
    const leave = this.take(holder);
    if (!leave) return false;
    const seated = this.#seated.getOrInsertComputed(holder, () => new Set()).add(socket);
    this.#strangers.delete(socket);
    socket.once("close", () => (seated.delete(socket), leave()));
    return true;
  }

  /** Resets the older half of the connections of whoever has most places, and returns who: "" for the strangers. */
  evict(): string | undefined {
    let [holder, most] = ["", this.#strangers.size];
    for (const [name, held] of this.#held) {
      if (held > most && this.#seated.get(name)?.size) [holder, most] = [name, held];
    }
    if (most === 0) return undefined;
    const sockets = holder === "" ? this.#strangers : this.#seated.get(holder)!;
    for (const socket of [...sockets].slice(0, Math.min(MAX_EVICTED, Math.ceil(sockets.size / 2)))) {
      sockets.delete(socket);
      cut(socket, "it was short of memory");
    }
    return holder;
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
    else for (const map of [this.#held, this.#seated]) map.delete(holder);
    this.#free -= change;
  }
}
