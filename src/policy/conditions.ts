/** A rule's `when`. For an allow every reading and every call must pass; for a deny one is enough, and so is doubt. */
import { headerValue } from "../http/message.ts";
import { foldedKey, readJson } from "../json.ts";
import type { BodyView } from "../request/body.ts";
import { type GraphqlCall, graphqlCalls } from "../request/graphql.ts";
import type { RequestView } from "../request/view.ts";
import { fitsPieces } from "./pattern.ts";

type Pair = [name: string, value: string];
type Fields = Map<string, Pair[]>;
type Scalar = string | number | boolean | null;
/** For each name or dotted path, the values or globs of which one must match. */
type Wanted = Record<string, Scalar[]>;

export interface When {
  query?: Wanted;
  headers?: Wanted;
  form?: Wanted;
  json?: Wanted;
  graphql?: { operation: string[]; fields: string[] };
}

export function readsBody({ form, json, graphql }: When = {}): boolean {
  return Boolean(form ?? json ?? graphql);
}

/** `body` is needed only where `readsBody` says so. */
export function holds(when: When, broad: boolean, { url, headers, websocket }: RequestView, body?: BodyView): boolean {
  // The calls in a WebSocket come after its handshake, and are not read.
  if (websocket && readsBody(when)) return broad;
  const reading = new Reading(broad);
  const fields = (source: object, read: () => Pair[] | undefined) => fieldsOf(source, broad, read);
  const { query, form, json, graphql } = when;
  return (!query || reading.pairs(query, fields(url, () => pairsOf(url.query, broad)))) &&
    (!when.headers || reading.pairs(when.headers, byName(headers), true)) &&
    (!form || reading.pairs(form, fields(body!, () => formOf(body!, broad)))) &&
    (!json || reading.each(callsOf(body!), (call) => reading.json(json, call))) &&
    (!graphql || reading.each(graphqlOf(url.query, body!), (call) => reading.graphql(graphql, call)));
}

class Reading {
  constructor(readonly broad: boolean) {}

  /** `items` is absent where they cannot be read one way only. */
  each<T>(items: T[] | undefined, passes: (item: T) => boolean): boolean {
    if (!items) return this.broad;
    return this.broad ? items.some(passes) : items.length > 0 && items.every(passes);
  }

  pairs(wanted: Wanted, fields: Fields | undefined, anyCase: boolean = false): boolean {
    if (!fields) return this.broad;
    return Object.entries(wanted).every(([name, values]) => {
      const found = fields.get(foldedKey(name).replace(/\[\]$/, "")) ?? [];
      const spelled = this.broad || anyCase || found.some(([key]) => key === name);
      return spelled && this.each(found, ([, value]) => this.#matches(values, value));
    });
  }

  json(wanted: Wanted, call: unknown): boolean {
    return Object.entries(wanted).every(([path, values]) =>
      this.each(this.#at(call, path.split(".")), (value) => this.#matches(values, value))
    );
  }

  graphql({ operation, fields }: NonNullable<When["graphql"]>, call: GraphqlCall): boolean {
    return (operation.length === 0 || operation.includes(call.operation)) &&
      (fields.length === 0 || this.each(call.fields, (field) => this.#matches(fields, field)));
  }

  /** The values at a path. A list stands for each of its items, and a missing value for `undefined`. */
  #at(value: unknown, path: string[]): unknown[] {
    if (Array.isArray(value) && !/^\d+$/.test(path[0] ?? "")) {
      return value.length === 0
        ? [undefined]
        : value.flatMap((item) => Array.isArray(item) ? [undefined] : this.#at(item, path));
    }
    if (path.length === 0) return [value];
    if (typeof value !== "object" || value === null) return [undefined];
    const key = Object.keys(value).find((key) => this.broad ? foldedKey(key) === foldedKey(path[0]) : key === path[0]);
    return key === undefined ? [undefined] : this.#at((value as Record<string, unknown>)[key], path.slice(1));
  }

  #matches(values: Scalar[], value: unknown): boolean {
    if (value === undefined || (typeof value === "object" && value !== null)) {
      return this.broad && value !== undefined && values.includes("*");
    }
    const form = (scalar: unknown): string => this.broad ? foldedKey(`${scalar}`).trim() : `${scalar}`;
    return values.some((wanted) => fitsPieces(form(wanted).split("*"), form(value)));
  }
}

/** Frameworks read `a[]` as `a`, and some ignore letter case, so those spellings share a name. */
function byName(pairs: Pair[]): Fields {
  return Map.groupBy(pairs, ([key]) => foldedKey(key).replace(/\[\d*\]$/, ""));
}

const fieldsRead = [new WeakMap<object, Fields | undefined>(), new WeakMap<object, Fields | undefined>()];

/** A query or a form is read once each way, however many rules ask about it. */
function fieldsOf(source: object, broad: boolean, read: () => Pair[] | undefined): Fields | undefined {
  return fieldsRead[Number(broad)].getOrInsertComputed(source, () => {
    const pairs = read();
    return pairs && byName(pairs);
  });
}

/** Some servers also split at `;`. A deny reads both ways, and an allow must pass both ways. */
function pairsOf(text: string, broad: boolean): Pair[] {
  const pairs = [...new URLSearchParams(text)];
  if (!text.includes(";")) return pairs;
  const hidden = [...new URLSearchParams(text.replaceAll(";", "&"))];
  if (broad) return [...pairs, ...hidden];
  const openings = new Set(pairs.filter(([, value]) => value.includes(";")).map(([, value]) => value.split(";")[0]));
  return [...pairs, ...hidden.filter(([, value]) => !openings.has(value))];
}

/** A body that is declared as something else may be read as that, so it is in doubt. */
function formOf(body: BodyView, broad: boolean): Pair[] | undefined {
  const type = headerValue(body.headers, "content-type");
  const form = type === undefined
    ? !/^\s*[{[]/.test(body.text)
    : /^application\/x-www-form-urlencoded(?:;|$)/i.test(type);
  return form || body.text === "" ? pairsOf(body.text, broad) : undefined;
}

const parsed = new WeakMap<BodyView, unknown[] | undefined>();

/** The calls in a JSON body: one, a batch, or none where there is no body. */
function callsOf(body: BodyView): unknown[] | undefined {
  return parsed.getOrInsertComputed(body, ({ text, headers }) => {
    if (text === "") return [];
    // JSON can hold a form's fields in one of its strings.
    const alsoForm = /urlencoded/i.test(headerValue(headers, "content-type") ?? "") && text.includes("&");
    const value = alsoForm ? undefined : readJson(text);
    return value === undefined ? undefined : Array.isArray(value) ? value : [value];
  });
}

/** The operations in the query and in the body, since servers differ on which they take. */
function graphqlOf(query: string, body: BodyView): GraphqlCall[] | undefined {
  const bare = /^application\/graphql(?:;|$)/i.test(headerValue(body.headers, "content-type") ?? "");
  const calls = bare ? [{ query: body.text }] : callsOf(body);
  if (!calls) return undefined;
  const parameters = new URLSearchParams(query);
  const sources = [
    ...parameters.getAll("query"),
    ...calls.map(documentOf),
    ...STORED.some((name) => parameters.has(name)) ? [undefined] : [],
  ];
  const read = sources.map(graphqlCalls);
  return read.includes(undefined) ? undefined : read.flat() as GraphqlCall[];
}

/** These name a document that the server holds, which cannot be read here. */
const STORED = ["id", "documentId", "doc_id", "queryId"];

function documentOf(call: unknown): unknown {
  const fields = Object(call) as Record<string, unknown>;
  return STORED.some((name) => name !== "id" && name in fields) ? undefined : fields.query;
}
