/** A rule's `when.git`. An allow needs every ref of a push to fit; for a deny one is enough, and so is doubt. */
import { z } from "zod";
import type { BodyView } from "../request/body.ts";
import { CHANGES, pushOf, type RefChange, SAFE_CHANGES } from "../request/git/push.ts";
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

/** `body` is absent for a request that is no push. */
export function gitHolds({ refs, change, options }: GitCondition, broad: boolean, body?: BodyView): boolean {
  const push = pushOf(body);
  if (!push?.refs) return broad && push !== undefined;
  // On some file systems `Main` is `main`.
  const form = (text: string): string => broad ? text.normalize("NFKC").toLowerCase() : text;
  const among = (globs: string[], text: string): boolean =>
    globs.some((glob) => fitsPieces(form(glob).split("*"), form(text)));
  const fits = (moved: RefChange): boolean =>
    among(refs ?? ["*"], moved.ref) && (change ?? (broad ? CHANGES : SAFE_CHANGES)).includes(moved.change);
  const listed = (option: string): boolean => among(options ?? [], option);
  return broad
    ? push.refs.some(fits) && (!options || push.options.some(listed))
    : push.refs.every(fits) && push.options.every(listed);
}
