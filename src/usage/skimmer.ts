/** Picks a few values out of JSON objects of any size as they stream by, and holds nothing else. */

/** The members to look for: a name to report a value under, or the members to look for in it. Arrays are seen through. */
export type WantedPaths = ReadonlyMap<string, WantedPaths | string>;

export interface SkimListener {
  /** `json` is cut short for a long value, and empty for a number. `size` is its whole length. Nulls are left out. */
  value(name: string, json: string, size: number): void;
  /** An outermost object has ended, or has broken off. */
  object(whole: boolean): void;
}

/** Takes bytes as Latin-1 text, in pieces that are cut anywhere. */
export interface TextReader {
  push(text: string): void;
  end(): void;
}

const MAX_KEPT = 64 * 1024;
const [QUOTE, BACKSLASH, COMMA, OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY, ZERO, NINE] = [...'"\\,{}[]09']
  .map((char) => char.charCodeAt(0));
const KEY = Symbol("key");

/** What stands between the outermost objects is passed over, so an array of objects reads as those objects. */
export class JsonSkimmer implements TextReader {
  /** The open objects and arrays on the way to a wanted value. */
  #open: { wanted: WantedPaths; array: boolean }[] = [];
  /** What the coming or present string, object or array is. Nothing, if it is of no interest. */
  #role?: WantedPaths | string | typeof KEY;
  /** How deep the reading is inside a value that is taken or passed over as a whole. */
  #depth = 0;
  #inString = false;
  #escaped = false;
  #kept = "";
  #size = 0;

  constructor(readonly wanted: WantedPaths, readonly findings: SkimListener) {}

  push(text: string): void {
    for (let at = 0; at < text.length;) {
      const from = at;
      if (!this.#inString && this.#depth === 0 && !this.#beginsValue(text.charCodeAt(at++))) continue;
      at = this.#passValue(text, at);
      if (this.#role === undefined) continue;
      if (this.#size < MAX_KEPT) this.#kept += text.slice(from, Math.min(at, from + MAX_KEPT));
      this.#size += at - from;
      if (!this.#inString && this.#depth === 0) this.#endValue();
    }
  }

  end(): void {
    if (this.#open.length === 0) return;
    if (this.#size > 0) this.#endValue();
    this.#open = [];
    this.#depth = 0;
    this.#inString = this.#escaped = false;
    this.findings.object(false);
  }

  /** Follows the structure by one character, and says whether that begins a value to take or pass over. */
  #beginsValue(char: number): boolean {
    const inside = this.#open.at(-1);
    const role = this.#role;
    if (!inside) {
      if (char === OPEN_OBJECT) this.#enter(this.wanted, false);
    } else if (char === QUOTE) {
      return this.#inString = true;
    } else if (char === COMMA) {
      this.#role = inside.array ? inside.wanted : KEY;
    } else if (char === OPEN_OBJECT || char === OPEN_ARRAY) {
      const array = char === OPEN_ARRAY;
      if (typeof role === "object" && !(array && inside.array)) this.#enter(role, array);
      else this.#depth = 1;
    } else if (char === CLOSE_OBJECT || char === CLOSE_ARRAY) {
      this.#open.pop();
      this.#role = undefined;
      if (this.#open.length === 0) this.findings.object(true);
    } else if (typeof role === "string" && char >= ZERO && char <= NINE) {
      this.#endValue();
    }
    return this.#depth > 0;
  }

  #enter(wanted: WantedPaths, array: boolean): void {
    this.#open.push({ wanted, array });
    this.#role = array ? wanted : KEY;
  }

  /** Returns where the value ends, or else the text. */
  #passValue(text: string, at: number): number {
    while (at < text.length && (this.#inString || this.#depth > 0)) {
      if (this.#inString) {
        at = this.#passString(text, at);
        continue;
      }
      const char = text.charCodeAt(at++);
      if (char === QUOTE) this.#inString = true;
      else if (char === OPEN_OBJECT || char === OPEN_ARRAY) this.#depth++;
      else if (char === CLOSE_OBJECT || char === CLOSE_ARRAY) this.#depth--;
    }
    return at;
  }

  /** Goes past the next quote, which ends the string unless an odd number of backslashes stands before it. */
  #passString(text: string, at: number): number {
    const from = this.#escaped ? at + 1 : at;
    const quote = text.indexOf('"', from);
    const stop = quote < 0 ? text.length : quote;
    let slashes = 0;
    while (stop - slashes > from && text.charCodeAt(stop - slashes - 1) === BACKSLASH) slashes++;
    this.#escaped = quote < 0 && slashes % 2 === 1;
    this.#inString = quote < 0 || slashes % 2 === 1;
    return quote < 0 ? stop : quote + 1;
  }

  #endValue(): void {
    const role = this.#role;
    if (typeof role === "string") this.findings.value(role, this.#kept, this.#size);
    this.#role = role === KEY ? this.#open.at(-1)!.wanted.get(this.#kept.slice(1, -1)) : undefined;
    this.#kept = "";
    this.#size = 0;
  }
}
