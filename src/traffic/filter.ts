/** The filters that choose records, as the text of flags or query parameters. */
import * as z from "zod";
import { UserError } from "../errors.ts";
import { ACTIONS, CODES, DECIDERS } from "../policy/decision.ts";
import { UNIT_MS } from "../time_units.ts";

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/;

/** A time without a zone is in UTC, like every time that is printed. */
function readTime(text: string): Date {
  const [, count, unit] = text.match(/^(\d+(?:\.\d+)?)([smhdw])$/) ?? [];
  if (unit) return new Date(Math.max(0, Date.now() - Number(count) * UNIT_MS[unit]));
  const [, day, clock = "00:00", zone = "Z"] = text.match(ISO_TIME) ?? [];
  // Date alone would read February 30 as a day in March.
  return new Date(z.iso.date().safeParse(day).success ? `${day}T${clock}${zone}` : NaN);
}

/** The value of `--retain`, in milliseconds. It takes no `m`, which could be meant as months. */
export function parseRetention(text: string): number {
  const [, count, unit] = text.match(/^([1-9]\d{0,4})([dw])$/) ?? [];
  if (!unit) throw new UserError(`--retain takes days or weeks, such as 90d or 12w, not ${JSON.stringify(text)}.`);
  return Number(count) * UNIT_MS[unit];
}

const time = z.string().transform(readTime).pipe(z.date("a time such as 90s, 30m, 12h, 3d, 2w or an ISO date"))
  .describe("90s, 30m, 12h, 3d, 2w or an ISO date.");
const count = "a whole number above 0";

export const filterSchema = z.object({
  since: time,
  until: time,
  agent: z.string("text"),
  job: z.string("text").trim().toLowerCase().describe("A job's id, its last six or more characters, or `last`."),
  decision: z.string().toLowerCase().pipe(z.enum(ACTIONS, "allow, deny or ask")),
  method: z.string("text").toUpperCase(),
  url: z.string("text").describe("Text that the URL holds, in either case."),
  limit: z.coerce.number(count).int(count).positive(count),
}).partial();

/** What only the log can be searched by. */
export const searchSchema = filterSchema.extend({
  decided_by: z.enum(DECIDERS, `one of ${DECIDERS.join(", ")}`),
  code: z.enum(CODES, `one of ${CODES.join(", ")}`),
  rule: z.string("text"),
  rule_action: z.enum(ACTIONS, "allow, deny or ask")
    .describe("What the rule said, which a limit or a person may have overruled."),
  counted_as: z.enum(["judged", "cached", "failed", "model_call"], "judged, cached, failed or model_call")
    .describe("Those that `stats` counts under this name."),
  first_id: z.guid("a request's id").describe("The first of a stretch of records, itself included."),
  last_id: z.guid("a request's id").describe("The last of that stretch, itself included."),
  label: z.enum(["allow", "deny", "any", "none"], "allow, deny, any or none"),
  endpoint: z.string("text").describe("As `stats` names it."),
  q: z.string("text").max(10_000, "at most 10,000 characters")
    .describe("An id, part of a URL, a tool's name or a pasted row. Each word must be found."),
}).partial();

/** `agents` are those that the reader may see. It never comes from a flag or a parameter. */
export type Filter = z.output<typeof searchSchema> & { agents?: string[] };

/** Other keys are ignored. An error names the parameter after `prefix`, which is "--" for flags. */
export function parseFilter(given: Record<string, unknown>, prefix = ""): Filter {
  const { data, error } = filterSchema.safeParse(given);
  if (data) return data;
  const [{ path: [name], message }] = error.issues;
  throw new UserError(`${prefix}${String(name)} must be ${message}, not ${JSON.stringify(given[String(name)])}.`);
}
