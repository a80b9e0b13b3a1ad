/** A request's parameters, read once from its content. Frameworks merge the query, a form, multipart and JSON into one set. */
import { type Header, headerValue } from "../http/message.ts";
import { isJsonObject, type JsonDocument, readJsonDocument } from "../json.ts";
import { type BodyView, decoding } from "./body.ts";
import { fieldsOf } from "./fields.ts";
import { type FormField, formFields, looseKey, pathsOf, sharesKeyWith } from "./form.ts";
import { multipartFields } from "./multipart.ts";
import { hasPlainCharset } from "./text.ts";
import type { Url } from "./url.ts";

/** Stands for a value that is a structure. */
const STRUCTURE: object = Object.freeze({});

const isIndex = (step: string): boolean => /^\d+$/.test(step);
const keysOf = (path: string[]): string[] => path.filter((step, at) => at === 0 || !isIndex(step));
const indexesOf = (path: string[]): string => path.slice(1).filter(isIndex).join();

/** The fields of a query, a form or a multipart body. */
export class Fields {
  #byFirstKey?: Map<string, { field: FormField; path: string[] }[]>;

  constructor(readonly all: FormField[]) {}

  /** Those with this very name, as every server reads them. */
  spelled(name: string): string[] {
    return this.#under(pathsOf(name)[0] ?? []).map(({ field }) => field)
      .filter((field) => field.name === name && !field.split).map(({ value }) => value);
  }

  /** Whether a field has the path's first key, and so could take the place of all that another place has under it. */
  mentions(path: string[]): boolean {
    return this.#under(path).length > 0;
  }

  /** What some server could find at the path. Only a `broad` reading takes one item of a list for another. */
  at(path: string[], broad: boolean): unknown[] {
    const [keys, indexes] = [keysOf(path), indexesOf(path)];
    return this.#under(path).flatMap(({ field, path: its }): unknown[] => {
      const itsKeys = keysOf(its);
      if (itsKeys.some((key, at) => at < keys.length && key !== keys[at])) return [];
      if (!broad && (field.split === "start" || (indexes && (indexesOf(its) || indexes) !== indexes))) return [];
      return itsKeys.length === keys.length ? [field.value] : itsKeys.length > keys.length || !broad ? [STRUCTURE] : [];
    });
  }

  #under([first]: string[]): { field: FormField; path: string[] }[] {
    this.#byFirstKey ??= Map.groupBy(
      this.all.flatMap((field) => pathsOf(field.name).map((path) => ({ field, path }))),
      ({ path }) => path[0],
    );
    return this.#byFirstKey.get(first) ?? [];
  }
}

const NO_FIELDS = new Fields([]);

/** What a body holds. `kind` is what it is beyond doubt; in `doubt`, two servers could read its parameters in two ways. */
export interface BodyParameters {
  kind: "empty" | "form" | "json" | "other" | "doubt";
  /** What a server that takes the body for a form finds, whatever its kind. */
  form: Fields;
  /** One JSON value, or each of a batch. */
  calls: unknown[];
}

export const NO_PARAMETERS: BodyParameters = { kind: "empty", form: NO_FIELDS, calls: [] };
const IN_DOUBT: BodyParameters = { ...NO_PARAMETERS, kind: "doubt" };

/** Laravel looks for the word anywhere in the type. */
const JSON_TYPE = /(?<!nd)json/i;
const FORM_TYPE = /^application\/x-www-form-urlencoded\s*(?:;[^,]*)?$/i;

/** Whether a framework would look for parameters in the body. Rack takes a POST with no type for a form. */
export function mayHoldParameters({ method, headers }: { method: string; headers: Header[] }): boolean {
  const type = headerValue(headers, "content-type");
  return type ? /url-?encoded|multipart/i.test(type) || JSON_TYPE.test(type) : method === "POST";
}

/** Several rules ask about one query in a row. */
let last = { query: "", fields: NO_FIELDS };

/** Throws `UnreadableBody`, as the other readers here do. */
export function queryFields({ query }: Url): Fields {
  if (query !== last.query) last = { query, fields: new Fields(formFields(query.slice(1))) };
  return last.fields;
}

/** Servers read JSON whatever its declared type. */
function jsonOf(body: BodyView): JsonDocument | undefined {
  return hasPlainCharset(body.type) ? decoding(() => readJsonDocument(body.source)) : undefined;
}

export function bodyParameters(body: BodyView): BodyParameters {
  return body.content.length === 0 ? NO_PARAMETERS : body.reading(readParameters);
}

function readParameters(body: BodyView): BodyParameters {
  const { type, content, bytes } = body;
  const encoded = typeof content !== "string" && content !== bytes;
  if (/multipart/i.test(type)) {
    const fields = !encoded && hasPlainCharset(type) && multipartFields(bytes, type);
    return fields ? { kind: "form", form: new Fields(fields), calls: [] } : IN_DOUBT;
  }
  const formTyped = /url-?encoded/i.test(type);
  if (formTyped && (!FORM_TYPE.test(type) || !hasPlainCharset(type))) return IN_DOUBT;
  // Rack and PHP undo no encoding, and a gzip header can hold any text.
  const texts = formTyped || !type ? [body.source, ...encoded ? [content.toString()] : []] : [];
  const form = new Fields(texts.flatMap(formFields));
  if (!JSON_TYPE.test(type) && !/^\s*[{[]/.test(body.source)) {
    return { kind: texts.length > 0 ? "form" : "other", form, calls: [] };
  }
  const json = jsonOf(body);
  // JSON can hold a form's fields in one of its strings.
  if (!json || json.twinKeys || (formTyped && body.source.includes("&"))) return IN_DOUBT;
  return { kind: "json", form, calls: Array.isArray(json.value) ? json.value : [json.value] };
}

/** Whether some parser could find one of these names in a body that cannot be read one way. */
export function mayName({ content, bytes, headers }: BodyView, names: string[]): boolean {
  const encoded = typeof content !== "string" && content !== bytes;
  return encoded || fieldsOf(bytes, headers, sharesKeyWith(names), { anyValue: true }).length > 0;
}

const looseEntries = new WeakMap<object, Map<string, [string, unknown][]>>();

/** The values at a path of JSON. A list stands for each of its items, and a missing value for `undefined`. */
export function jsonAt(value: unknown, path: string[], loose: boolean): unknown[] {
  if (Array.isArray(value)) {
    if (isIndex(path[0] ?? "")) return jsonAt(value[Number(path[0])], path.slice(1), loose);
    if (value.length === 0) return [path.length === 0 ? STRUCTURE : undefined];
    return value.flatMap((item) => Array.isArray(item) && !loose ? [STRUCTURE] : jsonAt(item, path, loose));
  }
  if (path.length === 0) return [value];
  if (!isJsonObject(value)) return [undefined];
  const [key, ...rest] = path;
  if (!loose) return Object.hasOwn(value, key) ? jsonAt(value[key], rest, false) : [undefined];
  return entriesNamed(value, key)?.flatMap(([, inner]) => jsonAt(inner, rest, true)) ?? [undefined];
}

/** A large object is sorted by key once, however many rules ask about it. */
function entriesNamed(object: Record<string, unknown>, key: string): [string, unknown][] | undefined {
  const known = looseEntries.get(object);
  if (known) return known.get(key);
  const entries = Map.groupBy(Object.entries(object), ([name]) => looseKey(name));
  if (entries.size > 32) looseEntries.set(object, entries);
  return entries.get(key);
}
