/** The methods and paths that a request asks the origin to use in place of its own. */
import { Buffer } from "node:buffer";
import type { BodyView } from "./body.ts";
import { type Field, fieldsOf } from "./fields.ts";
import { meaningOf } from "./headers.ts";
import { mayHoldParameters, queryFields } from "./parameters.ts";
import type { RequestView } from "./view.ts";

/** Stands for an override that cannot be read, which a deny must take for its own method. */
export const ANY_METHOD = "*";
const MAX_METHODS = 8;

/** PHP reads `.method` as `_method`, and Rack and qs read `[_method]` so. */
const OVERRIDE =
  /^[\s?[\]\xef\xbb\xbf]*(?:[_.]{1,2}(?:http)?method_{0,2}|\$httpMethod|x[-_]http[-_]method[-_]override)(?:$|[\0[\]])/i;

export function isOverride(name: string): boolean {
  return OVERRIDE.test(name);
}

/** Every header of every request comes here, and few get further. */
const isExtension = (name: string): boolean => name[0] === "x" || name[0] === "X";

export function overriddenPaths({ headers }: RequestView): string[] {
  const paths = [];
  for (const [name, value] of headers) {
    if (isExtension(name) && meaningOf(name) === "path") paths.push(value.replace(/^(?:\w+:\/\/[^/]*)?\/?/, "/"));
  }
  return paths;
}

/** The methods that the headers and the query ask for. */
export function headOverrides({ headers, url }: RequestView): string[] {
  const asked = [];
  for (const [name, value] of headers) if (isExtension(name) && meaningOf(name) === "method") asked.push(value);
  if (/method|%/i.test(url.query)) {
    for (const { name, value } of queryFields(url).all) if (isOverride(name)) asked.push(value);
  }
  return asked.length > 0 ? methodsNamed(asked) : asked;
}

/** Few and plain, since they go into the record. */
export function methodsNamed(values: (string | undefined)[]): string[] {
  const methods = new Set<string>();
  for (const value of values) {
    for (const name of value?.split(",", MAX_METHODS + 1) ?? [ANY_METHOD]) {
      const method = name.trim().toUpperCase();
      if (method) methods.add(/^(?:[A-Z]{1,12}|M-SEARCH)$/.test(method) ? method : ANY_METHOD);
    }
    if (methods.size > MAX_METHODS) return [ANY_METHOD];
  }
  return [...methods];
}

/** No framework takes an override from the body of another method. */
export function mayOverrideInBody(request: RequestView): boolean {
  return request.method === "POST" && mayHoldParameters(request);
}

export const overridesAmong = (fields: Field[]): string[] =>
  methodsNamed(fields.filter(([name]) => name === "" || isOverride(name)).map(([, value]) => value));

/** By the reader that a streamed body meets, so that the body's size makes no difference. Throws `UnreadableBody`. */
export const bodyOverrides = (body: BodyView): string[] => body.reading(readOverrides);

function readOverrides({ content, bytes, headers }: BodyView): string[] {
  // Rack and PHP undo no encoding, and a gzip header can hold any text.
  const readings = [...new Set([bytes, content].filter(Buffer.isBuffer))];
  return overridesAmong(readings.flatMap((reading) => fieldsOf(reading, headers, isOverride, { anyValue: true })));
}
