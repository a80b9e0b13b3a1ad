/** The sandbox's DNS server. It gives every name an address of its own inside the sandbox, and asks nobody. */
import { Buffer } from "node:buffer";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { hostname } from "node:os";
import { knownAddresses } from "../policy/addresses.ts";

const HEADER_BYTES = 12;
const TYPE_A = 1;
/** A response, authoritative, with recursion wanted and available. */
const FLAGS = 0x8580;
const NO_SUCH_NAME = 3;
/** The question's name, type A, class IN, a minute to live, and four bytes of address. */
const ANSWER = [0xc0, HEADER_BYTES, 0, TYPE_A, 0, 1, 0, 0, 0, 60, 0, 4];
/** Past this many names, the oldest gives up its address. */
const MAX_NAMES = 250 * 250;

export class Resolver {
  /** Set where every address leads to the sandbox. Names then look public, as agents' own address guards want. */
  ownsAll = false;
  #addresses = new Map<string, string>();
  #names = new Map<string, string>();
  #given = 0;

  /** The answer waits for `prepare`, so that a client finds its port open. */
  constructor(readonly prepare: (name: string, address: string) => Promise<unknown>) {}

  nameAt(address: string): string | undefined {
    return this.#names.get(address);
  }

  /** Each name that was asked for, with its address. */
  entries(): [name: string, address: string][] {
    return [...this.#addresses];
  }

  async listen(): Promise<void> {
    const socket = createSocket("udp4").on("message", async (query, { port, address }) => {
      const response = await this.respond(query);
      if (response) socket.send(response, port, address, () => {});
    });
    await once(socket.bind(53, "127.0.0.1"), "listening");
  }

  async respond(query: Buffer): Promise<Buffer | undefined> {
    const labels: string[] = [];
    let at = HEADER_BYTES;
    for (; query[at] > 0; at += query[at] + 1) labels.push(query.toString("latin1", at + 1, at + 1 + query[at]));
    if (at + 5 > query.length) return undefined;
    const name = labels.join(".").toLowerCase();
    const exists = /^[\w.-]{1,253}$/.test(name) && !name.endsWith(".arpa");
    const address = exists && query.readUInt16BE(at + 1) === TYPE_A ? await this.#addressOf(name) : undefined;

    const head = Buffer.from(query.subarray(0, at + 5)).fill(0, 4, HEADER_BYTES);
    head.writeUInt16BE(FLAGS | (exists ? 0 : NO_SUCH_NAME), 2);
    head.writeUInt16BE(1, 4);
    if (!address) return head;
    head.writeUInt16BE(1, 6);
    return Buffer.concat([head, Buffer.from([...ANSWER, ...address.split(".").map(Number)])]);
  }

  async #addressOf(name: string): Promise<string> {
    if (knownAddresses(name) || name === hostname().toLowerCase()) return "127.0.0.1";
    const address = this.#addresses.getOrInsertComputed(name, () => {
      const number = this.#given++ % MAX_NAMES;
      const address = `${this.ownsAll ? 11 : 127}.128.${Math.floor(number / 250)}.${number % 250 + 1}`;
      this.#addresses.delete(this.#names.get(address)!);
      this.#names.set(address, name);
      return address;
    });
    await this.prepare(name, address);
    return address;
  }
}
