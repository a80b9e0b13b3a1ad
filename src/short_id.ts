/** The end of an id, which people are shown and may type in its place. */
import { UserError } from "./errors.ts";

const SHOWN_LENGTH = 8;

export function shortId(id: string): string {
  return id.slice(-SHOWN_LENGTH);
}

/** The one id that ends as `given` does, if any. `endingIn` looks up ids by a `like` pattern, and two are enough. */
export async function wholeId(
  given: string,
  endingIn: (pattern: string) => PromiseLike<readonly Record<string, string>[]>,
): Promise<string | undefined> {
  const end = given.trim().toLowerCase();
  if (!/^[\da-f-]{6,36}$/.test(end)) {
    throw new UserError(`${JSON.stringify(given)} is not an id, nor the last six or more characters of one.`);
  }
  if (/^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/.test(end)) return end;
  const [first, second] = await endingIn(`%${end}`);
  if (second) throw new UserError(`Both ${first.id} and ${second.id} end in ${end}. Give more of the id.`);
  return first?.id;
}
