/** An agent sends the same headers, and the same opening of a prompt, again and again. */

const MAX_IN_ALL = 1024 * 1024;
/** What an entry costs beside its text. */
const ENTRY = 128;

/** A slice of a string keeps all of that string alive, and a copy does not. */
const copyOf = (text: string): string => `${text} `.slice(0, -1);

/** Remembers what texts became. It forgets all at once when it is full, which is quicker than keeping an order. */
export class Memo {
  #results = new Map<string, string>();
  #size = 0;

  /** Longer texts are not remembered. */
  constructor(private readonly maxLength: number) {}

  of(text: string, compute: () => string): string {
    if (text.length > this.maxLength) return compute();
    const known = this.#results.get(text);
    if (known !== undefined) return known;
    const result = compute();
    if ((this.#size += text.length + result.length + ENTRY) > MAX_IN_ALL) {
      this.#results.clear();
      this.#size = 0;
    }
    const key = copyOf(text);
    this.#results.set(key, result === text ? key : copyOf(result));
    return result;
  }
}
