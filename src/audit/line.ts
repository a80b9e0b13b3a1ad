/**
 * The journal's lines. A line is tab-separated columns as COPY reads them, so loading parses no JSON. Text is spelled
 * as inside a JSON string: it holds no tab, newline or NUL, and loses nothing.
 */
import { Memo } from "../memo.ts";
import { type FieldName, FIELDS, fieldsWhere, type Opening, type Outcome } from "./record.ts";

/** A line begins with its kind, then the id. Released lines with other columns have other kinds: see `format_1.ts`. */
export const OPENING = "+";
export const OUTCOME = "=";
export const ID_END = 37;
export const NULL = "\\N";

const [FIXED, DETAILS] = [fieldsWhere(({ part }) => part === "opening"), fieldsWhere(({ part }) => part === "details")];
/** The last columns of an opening and the first of an outcome, whose values replace them unless null. */
export const AMENDABLE: FieldName[] = fieldsWhere(({ part }) => part === "amendable");
export const RESULT_COLUMNS: FieldName[] = fieldsWhere(({ part }) => part === "result");
export const OPENING_COLUMNS: string[] = [...FIXED, "details", ...AMENDABLE];
export const OUTCOME_COLUMNS: string[] = ["id", ...AMENDABLE, ...RESULT_COLUMNS];

const NEEDS_ESCAPES = /[^ !#-[\]-~]/;

/** Each prompt of a conversation has the same first 16 KiB. */
const escapedBefore = new Memo(20_000);

export function escaped(text: string): string {
  return NEEDS_ESCAPES.test(text) ? escapedBefore.of(text, () => JSON.stringify(text).slice(1, -1)) : text;
}

type Values = Partial<Record<FieldName, unknown>>;

/** Each column comes after a tab. */
function columnWriter(names: FieldName[]): (values: Values) => string {
  const kinds = names.map((name) => FIELDS[name].kind);
  return (values) => {
    let text = "";
    for (let at = 0; at < names.length; at++) {
      const value = values[names[at]];
      if (value === undefined || value === null) text += `\t${NULL}`;
      else if (kinds[at] === "text") text += `\t${escaped(value as string)}`;
      else text += `\t${kinds[at] === "json" ? JSON.stringify(value) : value}`;
    }
    return text;
  };
}

const [fixed, amendable, result] = [FIXED.slice(1), AMENDABLE, RESULT_COLUMNS].map(columnWriter);

export function openingLine(opening: Opening): string {
  const details: Values = {};
  for (const name of DETAILS) details[name] = (opening as Values)[name];
  return `${OPENING}${opening.id}${fixed(opening)}\t${JSON.stringify(details)}${amendable(opening)}\n`;
}

export function outcomeLine(id: string, outcome: Outcome): string {
  return `${OUTCOME}${id}${amendable(outcome)}${result(outcome)}\n`;
}
