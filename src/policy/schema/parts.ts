/** The pieces that the schema is built from. Each message reads on from the name of the key that it is about. */
import * as z from "zod";
import { UNIT_MS } from "../../time_units.ts";
import { WrittenNumber } from "../../json.ts";
import { readPlace } from "../addresses.ts";
import { PatternError } from "../pattern.ts";

/** A key that is left empty counts as left out. */
export const optional = <T extends z.ZodType>(schema: T) => schema.nullish().transform((value) => value ?? undefined);

/** One of these words, in any letter case. */
export const word = <const T extends readonly string[]>(words: T) =>
  z.preprocess((value) => typeof value === "string" ? value.toLowerCase() : value, z.enum(words));

/** A list, where one item may stand without its brackets. */
export const list = <T extends z.ZodType>(item: T) =>
  z.preprocess((value) => value === null || value === undefined ? [] : [value].flat(), z.array(item));

/** A value as it was typed. Where such values stand, `readYaml` gives a number with all of its digits. */
export const typed = (error: string = "must be text") =>
  z.preprocess(
    (value) => value instanceof WrittenNumber ? value.text : value,
    z.union([z.string(), z.number(), z.boolean()], { error }),
  ).transform(String);

/** Runs a reader from `pattern.ts` or `addresses.ts`, and turns its complaint into an issue. */
export function reading<T>(read: () => T, text: string, context: z.RefinementCtx, path: string[] = []): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof PatternError)) throw error;
    context.addIssue({ code: "custom", message: `${JSON.stringify(text)} ${error.message}`, path });
    return z.NEVER;
  }
}

export const place = z.string().transform((text, context) => reading(() => readPlace(text.trim()), text, context));

const RATE_FORM = "must be a count from 1 to 999999 and a unit, such as 60/min; the units are s, min, hour and day";

/** Such as "60/min". */
export const rate = z.string(RATE_FORM).regex(
  /^[1-9]\d{0,5} ?\/ ?(?:s|sec|second|m|min|minute|h|hr|hour|d|day)$/,
  RATE_FORM,
).transform(
  (text) => {
    const [count, unit] = text.split("/");
    return { text, limit: Number(count), windowMs: UNIT_MS[unit.trim()[0]] };
  },
);
