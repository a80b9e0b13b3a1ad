/** Reads the objects of a pack of any size, in bounded memory. See gitformat-pack(5). Its steps throw `UnreadableBody`. */
import { Buffer } from "node:buffer";
import { createHash, type Hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { noteStreamed } from "../../http/garbage.ts";
import type { Stored } from "../../http/spool.ts";
import { type Allowance, MIN_FILE_BYTES } from "../archives/allowance.ts";
import { Inflater } from "../archives/inflater.ts";
import type { Steps } from "../steps.ts";
import { corruptPack, Delta } from "./delta.ts";

/** A delta against a larger object is read as if the pack lacked that. */
const MAX_BASE_BYTES = 16 * 1024 * 1024;
const CACHE_BYTES = 20 * 1024 * 1024;
/** git puts commits and trees first, and later objects are searched all the same. */
const MAX_INDEXED = 100_000;
const WINDOW_BYTES = 64 * 1024;
const LONGEST_HEADER = 64;

const TYPES = [, "commit", "tree", "blob", "tag"] as const;
const [OFFSET_DELTA, ID_DELTA] = [6, 7];

export type ObjectType = NonNullable<(typeof TYPES)[number]>;

/** `type` is absent for a delta whose base is not at hand. Its `id` is then a hash of what it inserts. */
export interface PackObject {
  id: string;
  type?: ObjectType;
  offset: number;
  size: number;
}

interface Entry {
  /** Absent for a delta. */
  type?: ObjectType;
  /** The offset of a delta's base, if that is known. */
  base?: number;
  size: number;
  data: number;
}

export interface LoadedObject {
  type: ObjectType;
  content: Buffer;
}

/** Is shown an object's content. */
export type Watcher = (piece: Buffer) => Steps;

export class Pack {
  readonly index = new Map<string, PackObject>();
  /** Whether the index has every object that has been read. */
  indexed = true;
  readonly idBytes: number;
  #inflater = new Inflater("zlib");
  #cache = new LRUCache<number, LoadedObject>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ content }) => content.length + 256,
  });
  #window = { start: 0, bytes: Buffer.alloc(0) as Buffer };
  /** Where the data that was inflated last ends. */
  #end = 0;

  /** `reserve` hears of each object that is about to be held in memory. */
  constructor(
    readonly body: Stored,
    readonly start: number,
    readonly hash: "sha1" | "sha256",
    public allowance: Allowance,
    readonly reserve: (bytes: number) => void,
  ) {
    this.idBytes = hash === "sha1" ? 20 : 32;
  }

  /** Reads every object once, in order. `ended` hears of each after `watch` has seen all of it. */
  *walk(watch: Watcher, ended: (object: PackObject) => void): Steps {
    const header = this.body.subarray(this.start, this.start + 12);
    if (header.length < 12 || header.toString("latin1", 0, 4) !== "PACK" || header.readUInt32BE(4) >> 1 !== 1) {
      throw corruptPack();
    }
    let offset = this.start + 12;
    for (let left = header.readUInt32BE(8); left > 0; left--) {
      const object = yield* this.read(offset, watch);
      offset = this.#end;
      if (this.index.size < MAX_INDEXED) this.index.getOrInsert(object.id, object);
      else this.indexed = false;
      ended(object);
    }
    if (offset + this.idBytes !== this.body.length) throw corruptPack();
  }

  /** Shows one object to `watch`, at any size. */
  *read(offset: number, watch: Watcher): Steps<PackObject> {
    const entry = this.#entry(offset);
    const base = entry.base === undefined ? undefined : yield* this.load(entry.base);
    const delta = entry.type ? undefined : new Delta(base?.content);
    const type = entry.type ?? base?.type;
    const size = (): number => (delta ?? entry).size!;
    const begin = (): Hash => createHash(this.hash).update(`${type ?? "delta"} ${size()}\0`);
    // The next delta is likely to be against this one.
    const keeps = (): boolean => base !== undefined && size() <= MAX_BASE_BYTES;
    let [hash, content, length]: [Hash | undefined, Buffer | undefined, number] = [undefined, undefined, 0];
    for (const piece of this.#pieces(entry, delta)) {
      if (piece.length > 0) {
        (hash ??= begin()).update(piece);
        if (keeps() && length < size()) piece.copy(content ??= this.#allocate(size()), length);
        length += piece.length;
        yield* watch(piece);
      }
      yield;
    }
    if (type && length !== size()) throw corruptPack();
    if (content) this.#cache.set(offset, { type: type!, content });
    return { id: (hash ?? begin()).digest("hex"), type, offset, size: size() };
  }

  /** An object whole. Nothing if it, or one that it is made from, is too large or not in the pack. */
  *load(offset: number): Steps<LoadedObject | undefined> {
    const chain: number[] = [];
    let loaded: LoadedObject | undefined;
    for (let at = offset; !(loaded = this.#cache.get(at)); yield) {
      const { type, base } = this.#entry(at);
      chain.push(at);
      if (type) break;
      if (base === undefined) return undefined;
      at = base;
    }
    for (const at of chain.reverse()) {
      const entry = this.#entry(at);
      const delta = loaded && new Delta(loaded.content);
      let [content, length]: [Buffer | undefined, number] = [undefined, 0];
      for (const piece of this.#pieces(entry, delta)) {
        const { size } = delta ?? entry;
        if (size! > MAX_BASE_BYTES) return undefined;
        if (length < size!) piece.copy(content ??= this.#allocate(size!), length);
        length += piece.length;
        yield;
      }
      if (length !== (delta ?? entry).size) throw corruptPack();
      this.#cache.set(at, loaded = { type: entry.type ?? loaded!.type, content: content ?? Buffer.alloc(0) });
    }
    return loaded;
  }

  #allocate(size: number): Buffer {
    this.reserve(size);
    noteStreamed(size);
    return Buffer.allocUnsafeSlow(size);
  }

  *#pieces(entry: Entry, delta?: Delta): Generator<Buffer> {
    if (!delta) return yield* this.#inflated(entry);
    for (const piece of delta.applied(this.#inflated(entry))) {
      this.allowance.spend(piece.length);
      yield piece;
    }
  }

  *#inflated({ data, size }: Entry): Generator<Buffer> {
    const inflater = this.#inflater.reset();
    let [at, length] = [data, 0];
    while (!inflater.done) {
      const input = this.#from(at, 1);
      if (input.length === 0) throw corruptPack();
      const pieces = inflater.push(input);
      let piece;
      while (!(piece = pieces.next()).done) {
        length += piece.value.length;
        this.allowance.spend(piece.value.length);
        yield piece.value;
      }
      // Data that is read again and again may be long, and yet decode to nothing.
      this.allowance.spend(piece.value);
      at += piece.value;
    }
    if (inflater.corrupt || length !== size) throw corruptPack();
    this.#end = at;
  }

  #entry(offset: number): Entry {
    this.allowance.spend(MIN_FILE_BYTES);
    const bytes = this.#from(offset, LONGEST_HEADER).subarray(0, LONGEST_HEADER);
    const code = bytes[0] >> 4 & 7;
    let [at, size] = [1, bytes[0] & 0x0f];
    for (let shift = 4; bytes[at - 1] & 0x80; shift += 7) size += (bytes[at++] & 0x7f) * 2 ** shift;
    if (TYPES[code]) return { type: TYPES[code], size, data: offset + at };
    if (code === ID_DELTA) {
      const base = this.index.get(bytes.toString("hex", at, at += this.idBytes))?.offset;
      return { base: base !== undefined && base < offset ? base : undefined, size, data: offset + at };
    }
    let back = bytes[at] & 0x7f;
    while (bytes[at++] & 0x80) back = (back + 1) * 128 + (bytes[at] & 0x7f);
    if (code !== OFFSET_DELTA || back === 0 || offset - back < this.start + 12) throw corruptPack();
    return { base: offset - back, size, data: offset + at };
  }

  /** The bytes from an offset on: at least `wanted` of them, if there are so many. */
  #from(offset: number, wanted: number): Buffer {
    const { start, bytes } = this.#window;
    if (offset >= start && offset + wanted <= start + bytes.length) return bytes.subarray(offset - start);
    this.#window = { start: offset, bytes: this.body.subarray(offset, offset + WINDOW_BYTES) };
    return this.#window.bytes;
  }
}
