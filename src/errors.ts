/** A mistake that the user can mend. It is shown as its message alone, and the command exits with 2. */
export class UserError extends Error {}

/** The cause of a failure, in words that fit the end of a sentence. */
export function causeOf(error: unknown): string {
  if (error instanceof AggregateError && error.errors.length > 0) return causeOf(error.errors[0]);
  const message = error instanceof Error ? error.message : String(error);
  return message.replace(/ \(os error \d+\).*$/s, "");
}
