/** What a replay needs to know of a request, and its redacted text cannot show. The record keeps it. */

export interface Notes {
  /** The methods that its body asks the origin to use. */
  overrides?: string[];
  /** The parameters that a rule read in the query alone, since the body was too large to hold. */
  watched?: string[];
  /** Its body was sent without being searched. */
  unsearched?: true;
  /** Its body could not be held, so no condition could read it. */
  unheld?: true;
  /** Its body's encoding could not be undone, so it cannot be searched. */
  unsearchable?: true;
  /** The secrets that its logins were compared with, where its host takes no other. */
  secrets?: string[];
  /** What its host's name resolved to, where that includes a private address. */
  addresses?: string[];
  /** It was decided again after its record was opened, since the policy or the job changed as its origin was dialled. */
  again?: { policy_hash: string; instructions_hash?: string; rule?: string; judge?: object; answer: object };
  /** It was sent twice: its origin answered 401, and a secret's source then had a new value. */
  resent?: true;
  /** Placeholders that reached their own host as they were, with the line under their secret that would swap them. */
  unswapped?: { secret: string; where: string; line?: string }[];
}

/** A decision depends on something that the record lacks. The message says what, as the end of a sentence. */
export class NotRecorded extends Error {}
