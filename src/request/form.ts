/** The fields of a query or a URL-encoded form, and the names under which frameworks file them. */
import { foldedKey } from "../json.ts";
import { replaced } from "../replaced.ts";
import { UnreadableBody } from "./body.ts";
import { percentDecoded, withoutUnicodeEscapes } from "./path.ts";

export const MAX_FIELDS = 10_000;
const MAX_NAME_STEPS = 128;
/** Rack takes no longer name. */
const MAX_NAME_LENGTH = 65_536;

export interface FormField {
  name: string;
  value: string;
  /** Only a server that also splits at `;` sees it: as the `start` of a field that others read whole, or `hidden` in one. */
  split?: "start" | "hidden";
}

export const tooManyFields = (): UnreadableBody => new UnreadableBody("it has more than 10,000 fields");

export const withSpaces = (text: string): string => replaced(text, /\++/g, ({ length }) => " ".repeat(length));

export const formDecoded = (text: string): string => percentDecoded(withSpaces(text));

export function hasTooManyFields(text: string): boolean {
  return text.length >= MAX_FIELDS && text.split(/[&;]/, MAX_FIELDS + 1).length > MAX_FIELDS;
}

/** Throws `UnreadableBody`. */
export function formFields(text: string): FormField[] {
  if (hasTooManyFields(text)) throw tooManyFields();
  return text.split("&").filter(Boolean).flatMap((pair) => {
    const pieces = pair.includes(";") ? pair.split(";") : [];
    return [fieldOf(pair), ...pieces.map((piece, at) => fieldOf(piece, at === 0 ? "start" : "hidden"))];
  });
}

function fieldOf(pair: string, split?: FormField["split"]): FormField {
  const equals = pair.includes("=") ? pair.indexOf("=") : pair.length;
  return { name: formDecoded(pair.slice(0, equals)), value: formDecoded(pair.slice(equals + 1)), split };
}

/** One spelling for the keys that some server takes for the same: `dry_run`, `dry-run`, `dryRun`. */
export function looseKey(key: string): string {
  const folded = foldedKey(key).trim();
  return folded.length > 256 ? folded : folded.replace(/(?<=[a-z\d])[-_ ](?=[a-z\d])/g, "");
}

/** The paths that a name can stand for, as loose keys: `user[role]` and `user.role` are both `user`, then `role`. */
export function pathsOf(name: string): string[][] {
  if (/^[\w-]+$/.test(name)) return [[looseKey(name)]];
  // PHP's own server, and URLSearchParams, skip a second question mark.
  const plain = withoutUnicodeEscapes(name).replace(/^[? ]+/, "").slice(0, MAX_NAME_LENGTH);
  const paths = [stepsOf(plain), stepsOf(asPhpReads(plain))].filter((path) => path.length > 0);
  return paths[0]?.join() === paths[1]?.join() ? paths.slice(0, 1) : paths;
}

/** The test of whether a name has the first key of one of these, and so could take its place. */
export function sharesKeyWith(names: string[]): (name: string) => boolean {
  const keys = new Set(names.flatMap(pathsOf).map(([key]) => key));
  return (name) => keys.size > 0 && pathsOf(name).some(([key]) => keys.has(key));
}

function stepsOf(name: string): string[] {
  return (name.matchAll(/[^.[\]]+/g).take(MAX_NAME_STEPS)).map(([step]) => looseKey(step)).toArray();
}

/** PHP ends a name at a NUL or after its last bracket, and turns what a variable's name cannot hold into `_`. */
function asPhpReads(name: string): string {
  const [cut] = name.trimStart().split("\0", 1);
  const bracket = cut.includes("]", cut.indexOf("[")) ? cut.indexOf("[") : -1;
  if (bracket < 0) return cut.replace(/[ .[]/g, "_");
  const [indexes] = /^(?:\[[^\]]*\]){0,128}/.exec(cut.slice(bracket))!;
  return cut.slice(0, bracket).replace(/[ .]/g, "_") + indexes;
}
