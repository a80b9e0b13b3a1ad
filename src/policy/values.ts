/** Compares a value in a request with those that a condition lists. */
import { foldedKey, WrittenNumber } from "../json.ts";
import { replaced } from "../replaced.ts";
import { withoutUnicodeEscapes } from "../request/path.ts";
import { fitsPieces } from "./pattern.ts";

/** Values or globs as they were typed, of which one must match. */
export type Values = (string | null)[];

const TRUTHS = [["true", "1", "t", "yes", "y", "on"], ["false", "0", "f", "no", "n", "off"]];
/** A number with no zero that its writer may have meant, as in `1.10` or `007`. */
const PLAIN_NUMBER = /^[+-]?(?:0|[1-9]\d*)(?:\.\d*[1-9])?$/;

const isNumber = (value: unknown): boolean => typeof value === "number" || value instanceof WrittenNumber;
const isStructure = (value: unknown): boolean => typeof value === "object" && value !== null && !isNumber(value);

/** For an allow: the value as it was typed. `undefined` is a value that is missing, which only `null` takes. */
export function isListed(values: Values, value: unknown): boolean {
  if (value === undefined) return values.includes(null);
  if (isStructure(value)) return false;
  const text = `${value}`;
  return values.some((wanted) =>
    fitsPieces(`${wanted}`.split("*"), text) ||
    (typeof value === "boolean" && wanted?.toLowerCase() === text) ||
    // Python writes the number 10 as 10.0.
    (isNumber(value) && /^-?[1-9]\d*$|^0$/.test(`${wanted}`) && decimal(text) === decimal(wanted!))
  );
}

/** For a deny: the value in any spelling that a server would take for a listed one. */
export function resemblesListed(values: Values, value: unknown): boolean {
  if (value === undefined) return false;
  if (isStructure(value)) return values.includes("*");
  const text = loose(`${value}`);
  const number = decimal(text);
  return values.some((written) => {
    const wanted = loose(`${written}`);
    return fitsPieces(wanted.split("*"), text) ||
      TRUTHS.some((spellings) => spellings[0] === wanted && spellings.includes(text)) ||
      (wanted === "true" && number !== undefined && number !== "0") ||
      // Rails and PHP find a record by the digits that its id begins with.
      (/^[1-9]\d*$/.test(wanted) && number === undefined && text.startsWith(wanted) &&
        !/^[\d.]/.test(text.slice(wanted.length))) ||
      (number !== undefined && (isNumber(value) || PLAIN_NUMBER.test(wanted)) && number === decimal(wanted));
  });
}

/** A form reads the `+` of a phone number as a space. */
function loose(text: string): string {
  return foldedKey(replaced(withoutUnicodeEscapes(text), /\0+/g, () => "")).trim().replace(/^\+/, "");
}

/** One spelling for each number, with all of its digits: `100`, `1e2`, `0100.0` and `1_00` are all `1e2`. */
function decimal(text: string): string | undefined {
  const [, sign, whole, fraction = "", exponent = "0"] = /^(-?)(?=\.?\d)([\d_]*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i
    .exec(text) ?? [];
  if (whole === undefined) return undefined;
  const digits = (replaced(whole, /_+/g, () => "") + fraction).replace(/^0+/, "");
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return end === 0 ? "0" : `${sign}${digits.slice(0, end)}e${Number(exponent) - fraction.length + digits.length - end}`;
}
