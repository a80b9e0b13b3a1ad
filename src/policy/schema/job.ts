/** A policy's `confine` and `budget`, which rest on what a job has done so far. */
import * as z from "zod";
import { list, optional, word } from "./parts.ts";
import { plainRule } from "./rule.ts";

export const confine = z.strictObject({
  after: list(plainRule).refine((rules) => rules.length > 0, "must list the requests that confine a job")
    .describe("Requests that confine a job once one is allowed. They are read as broadly as a deny."),
  only: list(plainRule).describe(
    "All that the job may then reach. It is read as narrowly as an allow, and grants nothing.",
  ),
  otherwise: optional(word(["deny", "ask"])).describe("What becomes of its other requests. The default is deny."),
});

const TOKENS = "must be a whole number above 0, such as 2000000";

export const budget = z.strictObject({
  tokens: z.int(TOKENS).positive(TOKENS).describe("A job's input and output tokens at model APIs, together."),
});
