/** The queries that were seen at one place. A name that had only a few words as its values may well choose the action. */
import { Buffer } from "node:buffer";
import { wordValue } from "../request/operation.ts";
import { queryFields } from "../request/parameters.ts";
import type { Url } from "../request/url.ts";

const MAX_NAMES = 40;
const MAX_WORDS = 12;

/** A copy, since a slice would keep all of a long URL in memory. */
const copy = (text: string): string => Buffer.from(text).toString();

interface Parameter {
  count: number;
  /** Absent once it has had any other value, or too many. */
  words?: string[];
}

export class Queries {
  #parameters = new Map<string, Parameter>();

  add(url: Url): this {
    for (const [name, fields] of Map.groupBy(queryFields(url).all, ({ name }) => name)) {
      if (name) {
        this.#note(copy(name), {
          count: 1,
          words: fields.every(wordValue) ? fields.map(({ value }) => copy(value)) : undefined,
        });
      }
    }
    return this;
  }

  static of(some: (Queries | undefined)[]): Queries {
    const all = new Queries();
    for (const queries of some) for (const [name, seen] of queries ? queries.#parameters : []) all.#note(name, seen);
    return all;
  }

  #note(name: string, { count, words }: Parameter): void {
    if (!this.#parameters.has(name) && this.#parameters.size >= MAX_NAMES) return;
    const known = this.#parameters.getOrInsert(name, { count: 0, words: [] });
    const united = known.words && words && [...new Set([...known.words, ...words])];
    known.count += count;
    known.words = united && united.length <= MAX_WORDS ? united : undefined;
  }

  get names(): string[] {
    return [...this.#parameters.keys()].sort();
  }

  /** As a rule's `query`. A name that some of the `requests` lacked may be missing. */
  pinned(requests: number): Record<string, unknown> {
    return Object.fromEntries([...this.#parameters].flatMap(([name, { count, words }]) => {
      const values = [...words?.toSorted() ?? [], ...count < requests ? [null] : []];
      return words ? [[name, values.length === 1 ? values[0] : values]] : [];
    }));
  }
}
