/** A rule's `when.git`. An allow needs every ref of a push to fit; for a deny one is enough, and so is doubt. */
import * as z from "zod";
import type { BodyView } from "../request/body.ts";
import { type ChangeKind, CHANGES, type Push, pushOf, SAFE_CHANGES } from "../request/git/push.ts";
import { fitsPieces } from "./pattern.ts";
import { list, word } from "./schema/parts.ts";

const ref = z.string().trim().regex(/^(?:refs\/|\*)\S*$/, {
  error: ({ input }) => `has ${JSON.stringify(input)}, which is no ref's full name, such as "refs/heads/${input}"`,
});

/** Left empty it is an error, since an allow would then take every ref. */
const some = <T extends z.ZodType>(item: T) =>
  list(item).refine((items) => items.length > 0, "is empty; leave it out to mean any").optional();

export const gitCondition = z.strictObject({
  refs: some(ref).describe("Full names of refs, in which * stands for any text."),
  change: some(word(CHANGES)).describe("Left out, an allow takes create and update, and a deny or an ask all four."),
  options: some(z.string()).describe("Those of git push -o. Left out, an allow takes none."),
}).refine((keys) => Object.keys(keys).length > 0, "needs refs or a change");

export type GitCondition = z.output<typeof gitCondition>;

const among = (globs: string[], text: string): boolean => globs.some((glob) => fitsPieces(glob.split("*"), text));

/** `body` is absent for a request that is no push. */
export function gitHolds(condition: GitCondition, broad: boolean, body?: BodyView): boolean {
  const push = pushOf(body);
  if (!push?.refs) return broad && push !== undefined;
  if (!broad) return misfitOf(condition, push) === undefined;
  const { refs = ["*"], change = CHANGES, options } = condition;
  // On some file systems `Main` is `main`.
  const folded = (text: string): string => text.normalize("NFKC").toLowerCase();
  const resembles = (globs: string[], text: string): boolean => among(globs.map(folded), folded(text));
  return push.refs.some((moved) => resembles(refs, moved.ref) && change.includes(moved.change)) &&
    (!options || push.options.some((option) => resembles(options, option)));
}

export type Misfit = "ref" | ChangeKind | "option";

/** The first thing in a push that an allow does not take. */
export function misfitOf(
  { refs = ["*"], change = SAFE_CHANGES, options = [] }: GitCondition,
  { refs: moved = [], options: sent }: Push,
): Misfit | undefined {
  if (!moved.every(({ ref }) => among(refs, ref))) return "ref";
  return moved.find((one) => !change.includes(one.change))?.change ??
    (sent.every((option) => among(options, option)) ? undefined : "option");
}
